package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/replay/replay/replay/internal/crash"
	"github.com/replay/replay/replay/internal/plain"
)

func inCompiler(c *crash.Crash) bool {
	if c.Task != nil || c.Thread.Compiler() != "" || c.WroteReplay {
		return true
	}
	return c.Thread.Name == "" && (isCompiler(c.Culprit()) || slices.ContainsFunc(c.NativeStack, isCompiler))
}

// isCompiler knows the best-known classes of C1 and C2, for a record that does not name the thread.
func isCompiler(f crash.Frame) bool {
	if f.Kind != crash.VM {
		return false
	}
	class, method, _ := strings.Cut(f.Function(), "::")
	switch class {
	case "Compile", "Parse", "GraphKit", "Matcher", "Node", "PhiNode", "ConnectionGraph", "IdealLoopTree",
		"SuperWord", "GraphBuilder", "LIRGenerator", "IfNode", "MemNode", "LibraryCallKit", "IndexSetIterator",
		"Scheduling", "C2Compiler", "LIR_Assembler", "ciTypeFlow":
		return true
	}
	isNode := strings.HasSuffix(class, "Node") && slices.Contains([]string{"Ideal", "Identity", "Value"}, method)
	return isNode || strings.HasPrefix(class, "Phase") || strings.HasPrefix(class, "LinearScan")
}

func tellCompiler(c *crash.Crash, f *Finding) {
	f.say("The JVM's %s crashed while compiling %s.", compilerName(f.of.Compiler), cmp.Or(f.of.Method, "a method"))
	if c.Process != nil && c.Process.SmallDump {
		f.note("By its name, the thread that crashed runs the compiler and none of your code.")
	} else {
		f.note("The thread that crashed runs the compiler and none of your code, and no allocation had failed.")
	}
	if failedWith(c, "Hit MemLimit") || failedWith(c, "Not compilable") {
		f.note("The compiler gave up on the method, and an option (MemLimit or AbortVMOnCompilationFailure) " +
			"told the JVM to stop if it did.")
	} else {
		f.note("That points to a bug in the JVM. If the frame differs from crash to crash, " +
			"suspect the machine's memory instead.")
	}
	f.adviseWorkaround(c)
	if !isBefore(c, 8) { // the first to write replay files
		f.adviseBy(reproduceCompilation(c.PID))
	}
	f.adviseSearch(c)
	f.adviseUpdate(c)
	f.adviseCore(c)
}

func failedWith(c *crash.Crash, words string) bool {
	return c.Failure != nil && strings.Contains(c.Failure.Message, words)
}

func reproduceCompilation(pid int) advice {
	return func(files Files) []Step {
		const text, classPath = "To reproduce it, on the same build of the JDK:", " --class-path YOUR_CLASS_PATH"
		if commands := replayCommands(files); commands != nil {
			return step(text, commands...)
		}
		if files.Replay != "" {
			return step(text, "replay run "+word(files.Replay)+classPath)
		}
		name := "replay_pid*.log"
		if pid != 0 {
			name = fmt.Sprintf("replay_pid%d.log", pid)
		}
		return step("To reproduce it on the same build of the JDK, if the JVM left a replay file beside its log:",
			"replay run "+name+classPath)
	}
}

// adviseWorkaround offers first what costs the least speed.
func (f *Finding) adviseWorkaround(c *crash.Crash) {
	exclude, withoutC2 := c.JVM.ExcludeOption(f.of.Method), c.JVM.WithoutC2Options(f.of.Method)
	if exclude == "" {
		return
	}
	f.of.Exclude, f.of.Workarounds = exclude, []string{exclude}
	const slow = "The method then stays interpreted, which is slower."
	if f.of.Compiler != "c2" || withoutC2 == nil || c.AbortsOnBailout || failedWith(c, "Not compilable") {
		f.advise("To keep running, add this JVM option. "+slow, plain.Shell(exclude))
		return
	}
	f.of.Workarounds = withoutC2
	f.advise("To keep running, add these JVM options. They leave the method to C1, whose code is nearly as fast, "+
		"unless tiered compilation is off. The same bug may still strike another method.", ShellWords(withoutC2))
	f.advise("If this method still crashes, use this option instead. "+slow, plain.Shell(exclude))
}

func tellCompiledCode(c *crash.Crash, f *Finding) {
	if culprit := c.Culprit(); culprit.Kind == crash.Compiled {
		f.of.Compiler, f.of.Method = culprit.Compiler, culprit.Method
	}
	f.say("The machine code that the %s made for %s crashed.",
		compilerName(f.of.Compiler), cmp.Or(f.of.Method, "a Java method"))
	if c.Halted() {
		f.note("The code reached a point that the compiler had marked as impossible, and called the VM to stop. " +
			"The caller is to blame.")
	} else {
		f.note("Java code cannot fault by itself: either it was compiled wrongly, " +
			"or Unsafe or native code gave it bad memory.")
	}
	if throughUnsafe(c) {
		f.note("The access was made by Unsafe, so check first the address that the program gave it.")
	}
	f.adviseWorkaround(c)
	f.adviseBy(recompile)
	if p := c.Process; p != nil && len(p.JavaFrames) > 0 && p.JavaFrames[0].Mode != "interpreted" {
		tellPosition(p.JavaFrames[0], f)
	}
	f.adviseUpdate(c)
	f.adviseCore(c)
}

func recompile(files Files) []Step {
	commands := replayCommands(files)
	if commands == nil {
		return nil
	}
	return step("To compile the method again and read its code (the case is approximate):", commands...)
}

func tellPosition(top crash.JavaFrame, f *Finding) {
	switch {
	case top.Approximate:
		f.note("The compiler recorded no position for this pc. The nearest that it did, %d bytes of code away, is %s.",
			top.Distance, top)
	case top.BCI >= 0 || top.Mode == "inlined":
		f.note("The pc is in %s.", top)
	default:
		f.note("The compiler recorded no position in the bytecode for this pc.")
	}
	if top.Approximate || top.BCI < 0 {
		f.advise("For the exact source line of the next crash, add these JVM options.",
			"-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints")
	}
}

func compilerName(compiler string) string {
	if compiler == "" {
		return "JIT compiler"
	}
	return "JIT compiler (" + strings.ToUpper(compiler) + ")"
}

func overflowsCompiler(c *crash.Crash) bool { return c.StackOverflow && inCompiler(c) }

func tellCompilerStack(c *crash.Crash, f *Finding) {
	f.say("The compiler's thread had a stack overflow.")
	tellRecursion(c, f)
	f.advise("If the compiler's recursion is only deep, and not endless, a larger stack ends the crash.",
		"-XX:CompilerThreadStackSize=16384")
}
