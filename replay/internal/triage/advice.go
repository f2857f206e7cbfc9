package triage

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/replay/replay/replay/internal/crash"
	"github.com/replay/replay/replay/internal/plain"
)

// A Step is something to do next.
type Step struct {
	Text     string   `json:"text"`
	Commands []string `json:"commands,omitempty"` // lines for a POSIX shell, or options to add to one
}

// Workaround returns the JVM option, unquoted, that keeps the blamed method away from the compilers, or "".
func (v *Verdict) Workaround() string {
	if v.Cause != CompilerCrash && v.Cause != CompiledCodeCrash {
		return ""
	}
	return crash.ExcludeOption(v.Method)
}

// Steps returns what to do next, most urgent first.
func (v *Verdict) Steps() []Step {
	var steps []Step
	add := func(text string, commands ...string) { steps = append(steps, Step{text, commands}) }
	if option := v.Workaround(); option != "" {
		add("To keep running, add this JVM option. The method then stays interpreted, which is slower.", plain.Shell(option))
	}
	switch v.Cause {
	case CompilerCrash, CompiledCodeCrash:
		steps = append(steps, v.reproduce()...)
		if p := v.Process; p != nil && p.BlamedPC != 0 && len(p.JavaFrames) > 0 && (p.JavaFrames[0].Approximate || p.JavaFrames[0].BCI < 0) {
			add("For the exact source line of the next crash, add these JVM options.", "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints")
		}
		add("Try the latest update of this JDK. If that crashes too, report it to the JDK's vendor.")
	case OutOfMemory:
		if v.Crash.Exhaustion == nil {
			add("Raise the limit that the message names (-Xmx for the heap), or look for a leak in a heap dump.", "-XX:+HeapDumpOnOutOfMemoryError")
			return steps
		}
		add("Give the process more memory or swap, run less beside it, or lower -Xmx to leave room outside the heap.")
		add("If its size grows over time, find out what takes the memory.",
			"-XX:NativeMemoryTracking=summary", "jcmd PID VM.native_memory summary")
		return steps // the VM leaves no core, and one would not help
	case NativeLibraryCrash:
		if isSystemLibrary(v.Library) {
			add("Find the native library that made the call, and update it or report the crash to its makers. The Java frames say whose method it was: --all lists them.")
		} else {
			add(fmt.Sprintf("Update %s or the Java library that loads it, or report the crash to its makers.", v.Library))
		}
		add("To catch misuse of JNI where it happens, add this JVM option.", "-Xcheck:jni")
	case VMCrash:
		if v.misusedUnsafe {
			add("Find the code that called Unsafe in the Java frames, which --all lists. Look there for memory that is used after it was freed or unmapped.")
			break
		}
		add("Rule out native code with this JVM option, and test the machine's memory.", "-Xcheck:jni")
		add("Try the latest update of this JDK. If that crashes too, report it to the JDK's vendor.")
	case NoCrash:
		if v.Method != "" {
			add("To repeat a compilation that seems never to end, and see whether it does:",
				"replay extract "+word(v.Files[Core])+" -o case", "replay run case")
		}
	case Unknown:
		if v.Files[Log] == "" && v.Files[Case] == "" {
			add("Look for the hs_err_pid*.log of this process, in its working folder or in /tmp, and triage both together.")
		}
	}
	if v.Files[Core] == "" && v.Files[Case] == "" {
		steps = append(steps, v.keepCore())
	}
	return steps
}

func (v *Verdict) reproduce() []Step {
	text := "To reproduce it, on the same build of the JDK:"
	if v.Cause == CompiledCodeCrash {
		text = "To compile the method again and read its code (the case is approximate):"
	}
	switch {
	case v.Files[Case] != "":
		return []Step{{text, []string{"replay run " + word(v.Files[Case])}}}
	case v.Files[Core] != "":
		return []Step{{text, []string{"replay extract " + word(v.Files[Core]) + " -o case", "replay run case"}}}
	case v.Cause == CompiledCodeCrash:
		return nil
	}
	file := word(cmp.Or(v.Files[Replay], fmt.Sprintf("replay_pid%d.log", v.Crash.PID)))
	if v.Files[Replay] == "" {
		text = "To reproduce it on the same build of the JDK, if the JVM left a replay file beside its log:"
	}
	return []Step{{text, []string{"replay run " + file + " -- -cp YOUR_CLASS_PATH"}}}
}

func (v *Verdict) keepCore() Step {
	switch system, _, _ := strings.Cut(v.Crash.JVM.Platform, "-"); {
	case system == "windows":
		return Step{"To keep a core (a minidump) of the next crash, add this JVM option. It is for WinDbg: replay reads only Linux cores.",
			[]string{minidumpOption(v.Crash.JVM)}}
	case system != "" && system != "linux":
		return Step{"To keep a core of the next crash, run this before starting Java. It is for a debugger: replay reads only Linux cores.",
			[]string{"ulimit -c unlimited"}}
	case v.Crash.CoreWritten:
		return Step{"A core tells more, and the JVM expected one: the log's head says where. If there is none, allow the next, and see where it will go.",
			[]string{"ulimit -c unlimited", "cat /proc/sys/kernel/core_pattern"}}
	}
	return Step{"A core tells more. To keep the next one, run this before starting Java (systemd: LimitCORE=infinity; Docker: --ulimit core=-1).",
		[]string{"ulimit -c unlimited"}}
}

func minidumpOption(jvm crash.JVM) string {
	if strings.HasPrefix(jvm.Version, "1.") {
		return "-XX:+CreateMinidumpOnCrash"
	}
	return "-XX:+CreateCoredumpOnCrash"
}

// word returns a path as one shell word that no command takes for a flag.
func word(path string) string {
	if path != "-" && strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	return plain.Shell(path)
}
