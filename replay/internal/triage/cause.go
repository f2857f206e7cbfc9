package triage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/replay/replay/replay/internal/crash"
)

// judge decides the cause of a crash.
func judge(c *crash.Crash) *Verdict {
	v := &Verdict{Crash: c, Frame: c.Frame, Signature: c.Signature(), site: c.Site(), Compiler: c.Thread.Compiler()}
	if c.Task != nil {
		v.Compiler, v.Method = c.Task.Compiler, c.Task.Method
	}
	culprit := c.Culprit()
	switch {
	case c.Exhaustion != nil:
		v.nativeExhaustion()
	case c.Failure != nil && strings.Contains(c.Failure.Message, javaExhaustion):
		v.decide(OutOfMemory, "The Java program ran out of memory, and the JVM stopped as it was told to.",
			"-XX:+CrashOnOutOfMemoryError turns an OutOfMemoryError into a fatal error. Nothing is wrong with the JVM.")
		_, resource, _ := strings.Cut(c.Failure.Message, javaExhaustion)
		v.sign("OutOfMemoryError" + resource)
	case c.Sent():
		v.sign(c.Signal + " sent by kill")
		v.decide(Unknown, "The JVM was killed by a signal that was sent to it.",
			c.Signal+" came from a call of kill, not from a fault, so the thread and the frame are chance.")
	case v.Compiler != "", c.WroteReplay, c.Thread.Name == "" && (isCompiler(culprit) || slices.ContainsFunc(c.NativeStack, isCompiler)):
		v.compilerCrash()
	case c.Halted(), culprit.Kind == crash.Compiled && !isNativeWrapper(culprit):
		v.compiledCodeCrash(culprit)
	case c.Failure == nil && culprit.Kind == crash.Native:
		v.nativeCrash(culprit)
	case c.Failure != nil || culprit.Kind != 0:
		v.vmCrash(culprit)
	default:
		v.decide(Unknown, "The JVM crashed, but there is too little left to say where.", "No frame and no failed check is on record.")
	}
	return v
}

const javaExhaustion = "OutOfMemory encountered"

func (v *Verdict) decide(cause Cause, headline string, evidence ...string) {
	v.Cause, v.Headline, v.Evidence = cause, headline, evidence
}

// sign replaces the signature where the frame says nothing of the bug.
func (v *Verdict) sign(signature string) { v.Signature, v.site = signature, signature }

func (v *Verdict) note(format string, args ...any) {
	v.Evidence = append(v.Evidence, fmt.Sprintf(format, args...))
}

func (v *Verdict) compilerCrash() {
	v.decide(CompilerCrash,
		fmt.Sprintf("The JVM's %s crashed while compiling %s.", compilerName(v.Compiler), cmp.Or(v.Method, "a method")),
		"The thread that crashed runs the compiler and none of your code, and no allocation had failed.")
	if f := v.Crash.Failure; f != nil && (strings.Contains(f.Message, "Hit MemLimit") || strings.Contains(f.Message, "Not compilable")) {
		v.note("The compiler gave up on the method, and an option (MemLimit or AbortVMOnCompilationFailure) told the JVM to stop if it did.")
	} else {
		v.note("That points to a bug in the JVM. If the frame differs from crash to crash, suspect the machine's memory instead.")
	}
}

// isCompiler knows the best-known classes of C1 and C2, for a record that does not name the thread.
func isCompiler(f crash.Frame) bool {
	class, _, _ := strings.Cut(f.Function(), "::")
	return f.Kind == crash.VM && (strings.HasPrefix(class, "Phase") || strings.HasPrefix(class, "LinearScan") || slices.Contains([]string{
		"Compile", "Parse", "GraphKit", "Matcher", "Node", "PhiNode", "ConnectionGraph", "IdealLoopTree", "SuperWord", "GraphBuilder", "LIRGenerator",
	}, class))
}

func (v *Verdict) compiledCodeCrash(culprit crash.Frame) {
	if culprit.Kind == crash.Compiled {
		v.Compiler, v.Method = culprit.Compiler, culprit.Method
	}
	v.decide(CompiledCodeCrash, fmt.Sprintf("The machine code that the %s made for %s crashed.",
		compilerName(v.Compiler), cmp.Or(v.Method, "a Java method")))
	switch {
	case v.Crash.Halted():
		v.note("The code reached a point that the compiler had marked as impossible, and called the VM to stop. The caller is to blame.")
	case v.Crash.Signal == "SIGBUS":
		v.note("SIGBUS in Java code mostly means that a mapped file shrank or that its disk is full.")
	default:
		v.note("Java code cannot fault by itself: either it was compiled wrongly, or Unsafe or native code gave it bad memory.")
	}
}

// isNativeWrapper tells the glue around a native method, which no compiler made, from compiled Java.
// Before JDK 8 a frame names no compiler and has no id either.
func isNativeWrapper(f crash.Frame) bool { return f.Compiler == "" && f.CompileID != 0 }

func (v *Verdict) nativeCrash(culprit crash.Frame) {
	c := v.Crash
	stack, caller := c.NativeStack, culprit
	inVM := c.Thread.State == "_thread_in_vm" || c.Thread.Kind != "" && c.Thread.Kind != "JavaThread"
	if i := slices.IndexFunc(stack, func(f crash.Frame) bool { return f.Function() == "jni_FatalError" }); i >= 0 {
		stack, inVM = stack[i+1:], false // the VM only did as it was asked
	}
	if i := slices.IndexFunc(stack, func(f crash.Frame) bool { return !isSystem(f) }); i >= 0 && isSystem(culprit) {
		caller = stack[i]
	}
	if c.Signal == "SIGABRT" { // every abort ends in the same instruction
		abort := crash.Crash{Signal: c.Signal, Frame: caller}
		v.Signature, v.site = abort.Signature(), abort.Site()
	}
	switch {
	case inVM && isSystem(culprit) && (caller.Kind != crash.Native || isSystem(caller)):
		v.vmCrash(caller)
		v.note("The fault is in %s, but it was the VM that had called it.", cmp.Or(culprit.Library, "code outside any library"))
		return
	case culprit.Library == "" && caller.Library == "" && c.Thread.State != "_thread_in_native":
		v.decide(Unknown, "The JVM jumped to an address where there is no known code.", "The pc is in no library and in no compiled method.")
		return
	}
	v.Library = culprit.Library
	if caller.Kind == crash.Native {
		v.Library = caller.Library
	}
	v.decide(NativeLibraryCrash, fmt.Sprintf("Native code in %s crashed.", cmp.Or(v.Library, "an unknown library")),
		"The crash is outside the JVM and outside compiled Java code.")
	switch {
	case culprit.Library != v.Library:
		v.note("It surfaced in %s, which %s had called.", cmp.Or(culprit.Library, "code outside any library"), v.Library)
	case culprit.Library != "" && isSystem(culprit):
		v.note("%s is part of the system, and seldom at fault itself: look to its caller.", v.Library)
	}
	if method := innermostMethod(c); method != "" {
		v.note("Java entered native code through %s.", method)
	}
}

// innermostMethod returns the Java method that the crashing thread was in, or "".
func innermostMethod(c *crash.Crash) string {
	for _, f := range slices.Concat(c.JavaStack, c.NativeStack) {
		if f.Method != "" {
			return f.Method
		}
	}
	return ""
}

// isSystem reports whether a frame is in a C or C++ run-time library, or in no library at all.
func isSystem(f crash.Frame) bool { return f.Kind == crash.Native && isSystemLibrary(f.Library) }

func isSystemLibrary(name string) bool {
	name = strings.ToLower(name)
	return name == "" || slices.ContainsFunc([]string{
		"libc.", "libc-", "libpthread", "libstdc++", "libgcc_s", "libm.", "ld-", "libsystem_", "libc++",
		"ntdll.", "kernel32.", "kernelbase.", "ucrtbase.", "msvcr", "vcruntime",
	}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func (v *Verdict) vmCrash(culprit crash.Frame) {
	v.decide(VMCrash, "The JVM crashed in its own code, outside the JIT compiler.")
	c := v.Crash
	switch name := culprit.Function(); {
	case c.Thread.Name == "" && !c.Complete && (c.Failure != nil || culprit.Kind == crash.VM):
		v.decide(Unknown, "The JVM crashed in its own code, but it is not known on which thread.",
			"The record does not name the thread, so a crash of the compiler cannot be told from any other.")
		return
	case c.Failure != nil:
		v.note("One of the VM's own checks failed, on a thread that was compiling nothing.")
	case strings.HasPrefix(name, "Unsafe_") || strings.Contains(innermostMethod(c), ".Unsafe::") && accessesMemory(innermostMethod(c)):
		v.note("It was carrying out a call of Unsafe, so the caller probably passed a bad address.")
		v.misusedUnsafe = true
		return
	case strings.HasPrefix(name, "jni_"):
		v.note("It was carrying out a JNI call, so the native caller probably passed a bad argument.")
	case culprit.Kind == crash.Interpreted:
		v.note("The fault is in the interpreter, which was running %s.", culprit.Method)
	case strings.Contains(name, "arraycopy"):
		v.note("It was copying memory, so a bad address given to Unsafe or a direct buffer that was freed or unmapped is likely.")
	case culprit.Kind != crash.VM:
		v.note("The fault is in glue code that the VM generates for itself.")
	default:
		v.note("The fault is in the JVM's library, on a thread that was compiling nothing.")
	}
	v.note("The VM can be the victim of damage done earlier by native code, Unsafe or faulty hardware.")
}

// accessesMemory tells the methods of Unsafe that take an address from the likes of park and defineClass.
func accessesMemory(method string) bool {
	_, name, _ := strings.Cut(method, "::")
	return strings.Contains(name, "Memory") || strings.HasPrefix(name, "get") || strings.HasPrefix(name, "put") || strings.HasPrefix(name, "compareAnd")
}

func compilerName(compiler string) string {
	if compiler == "" {
		return "JIT compiler"
	}
	return "JIT compiler (" + strings.ToUpper(compiler) + ")"
}
