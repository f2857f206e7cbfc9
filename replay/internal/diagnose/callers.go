package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/replay/replay/replay/internal/crash"
)

// Here are the rules for a fault in the JVM that its caller brought about, and for stacks that ran out.

// A service is the JVM at work for native code.
type service struct {
	entry  string      // the JVM's outermost function, if it has a name
	caller crash.Frame // the zero Frame if the stack does not reach it
	depth  int         // frames in the JVM
}

func serviceOf(c *crash.Crash) (s service) {
	stack := c.NativeStack
	if len(stack) == 0 {
		stack = []crash.Frame{c.Frame}
	}
	for _, f := range stack {
		switch {
		case f.ReportsError(), isSystem(f):
		case f.Kind == crash.VM, f.Kind == crash.Stub && strings.Contains(f.Symbol, "jni_fast_"):
			s.entry = f.Function()
			s.depth++
		case f.Kind == crash.Native && s.depth > 0:
			s.caller = f
			return s
		default:
			return s
		}
	}
	return s
}

func isAgent(c *crash.Crash, library string) bool {
	return library != "" && slices.ContainsFunc(c.Launch.Agents(), func(name string) bool {
		return !strings.HasSuffix(name, ".jar") && stem(name) == stem(library)
	})
}

func servesAgent(c *crash.Crash) bool {
	s := serviceOf(c)
	library := s.caller.Library
	return startsWithAny(s.entry, "jvmti_", "JvmtiEnv::", "AsyncGetCallTrace", "VM_RedefineClasses::") ||
		profilers.has(library) || stem(library) == "instrument" || isAgent(c, library) ||
		hasFrame(c, maxServiceDepth, func(f crash.Frame) bool {
			return strings.HasPrefix(f.Symbol,
				"VM_RedefineClasses::")
		})
}

func tellAgent(c *crash.Crash, f *Finding) {
	library := serviceOf(c).caller.Library
	f.of.Library = library
	switch stem(library) {
	case "jdwp":
		f.say("The JVM crashed while it served a debugger, through %s.", library)
		f.advise("Run without the debugger to confirm. While debugging, do without method breakpoints and hot " +
			"swapping.")
	case "instrument", "":
		f.say("The JVM crashed while it served an agent.")
		if agents := c.Launch.Agents(); len(agents) > 0 {
			f.note("It was started with %s.", english.OxfordWordSeries(agents, "and"))
		}
		f.advise("Run without each agent in turn to find the one, and then update that.")
	default:
		f.say("The JVM crashed while it served the agent or profiler %s.", library)
		f.advise("Run without " + library + " to confirm, and then update it.")
	}
	f.note("Either the agent passed something that was no longer valid, or the JVM has a bug on a path " +
		"that only agents take.")
	f.adviseSearch(c)
	f.adviseUpdate(c)
}

// asksOfDeadThread knows the call with which a thread dump reads each thread's processor time.
func asksOfDeadThread(c *crash.Crash) bool {
	n, ok := nativeFaultOf(c)
	ownThread := hasFrame(c, 4, func(f crash.Frame) bool { return strings.HasPrefix(f.Symbol, "NamedThread::") })
	return ok && strings.HasSuffix(n.at.Function(), "pthread_getcpuclockid") && !ownThread
}

func tellDeadThread(c *crash.Crash, f *Finding) {
	f.say("A native library's thread likely ended without calling DetachCurrentThread.")
	f.note("The JVM still listed the thread, and crashed when it asked the system about it, as a thread dump does.")
	f.noteSuspects(c)
	f.advise("Update the library that attaches its own threads to the JVM. Until then, take no thread dumps.")
}

// maxServiceDepth is how far into the JVM a bad argument gets, as a rule, before it is used.
const maxServiceDepth = 8

// escapedNativeCode knows the check that fails on Windows when an exception that native code raised reaches the JVM.
func escapedNativeCode(c *crash.Crash) bool { return failedWith(c, "topLevelExceptionFilter") }

func servesJNI(c *crash.Crash) bool {
	s := serviceOf(c)
	switch {
	case escapedNativeCode(c):
		return c.Thread.State == crash.InNative
	case s.depth == 0 || s.depth > maxServiceDepth || c.Starting || jdkCore.has(s.caller.Library):
		return false
	case s.entry == "jni_FatalError":
		return false // no fault of the JVM's, but a library's own abort
	case startsWithAny(s.entry, "jni_", "checked_jni_"):
		return s.entry != "jni_DestroyJavaVM"
	}
	// The walk may have skipped the entry, or have no names.
	return s.caller.Library != "" && c.Failure == nil && !startsWithAny(s.entry, "JVM_", "JNI_")
}

func tellJNICaller(c *crash.Crash, f *Finding) {
	s := serviceOf(c)
	library := cmp.Or(s.caller.Library, "A native library")
	f.of.Library = s.caller.Library
	if escapedNativeCode(c) {
		f.say("%s raised an exception that nothing caught, such as a failed assertion or one of C++.", library)
		f.noteEntry(c)
		f.advise("Look for its message on the process's standard error, and check the arguments of that call.")
		return
	}
	// The system's libraries know nothing of JNI. They had called back a function whose frame the walk skipped.
	viaSystem := desktop.has(s.caller.Library) || isOfOS(c, s.caller.Library)
	ofJDK := isJDKLibrary(c, s.caller.Library) || viaSystem && isJDKMethod(innermostMethod(c))
	if viaSystem {
		library, f.of.Library = "Native code that "+library+" called back", ""
	}
	if viaSystem && ofJDK {
		library = "The JDK's own native code"
	}
	f.say("%s likely passed the JVM a bad argument in a JNI call.", library)
	call, named := strings.CutPrefix(s.entry, "jni_")
	if !named {
		call = "a call"
	}
	f.note("The fault is in the JVM, but that was carrying out %s for native code.", call)
	if name := s.caller.Function(); name != "" {
		f.note("The call came from %s.", name)
	}
	f.noteEntry(c)
	f.note("The usual mistakes are a null or stale reference, an id from a lookup that failed, " +
		"and the JNIEnv of another thread.")
	if strings.HasPrefix(s.caller.Symbol, "_Xim") {
		f.advise("The desktop's input method had gone away. Until the JDK is updated, start Java without one.",
			"XMODIFIERS=@im=none")
	}
	switch {
	case ofJDK:
		f.adviseUpdate(c)
	case stem(s.caller.Library) == "glass":
		f.adviseJavaFX()
	default:
		f.adviseCheckJNI()
		f.advise("Fix that call, update " + cmp.Or(crash.LastingName(f.of.Library), "the library") +
			", or report the crash to its makers.")
	}
	f.adviseCore(c)
}

func overflowsInLibrary(c *crash.Crash) bool { return c.StackOverflow && inLibrary(c) }

func overflowsInJVM(c *crash.Crash) bool { return c.StackOverflow && inVM(c) }

func tellOverflow(c *crash.Crash, f *Finding) {
	if inLibrary(c) {
		library := cmp.Or(f.blame(c), "native code")
		f.say("There was a stack overflow in %s, where Java cannot throw a StackOverflowError.", library)
		f.sign("stack overflow in " + crash.LastingName(library))
	} else {
		f.say("There was a stack overflow at a point where the JVM cannot throw a StackOverflowError.")
	}
	if tellRecursion(c, f) {
		f.advise("If that recursion has no end, fix it: no stack is large enough.")
	}
	stack := uint64(c.Thread.Stack.End - c.Thread.Stack.Start)
	if stack > 0 {
		f.note("The thread's stack is %s.", size(stack))
	}
	larger := max(4*stack, 8*mebibyte)
	switch c.Thread.Kind {
	case "JavaThread", "":
		f.advise("Give threads a larger stack. One that was made with a size of its own needs it there.",
			"-Xss"+optionSize(min(larger, gibibyte)))
	case crash.ForeignThread:
		f.advise("Native code started the thread, so it is that library which must give it a larger stack.")
	default:
		f.advise("Give the JVM's own threads a larger stack.", "-XX:VMThreadStackSize=8192")
		f.adviseUpdate(c)
	}
}

// tellRecursion names the longest cycle on the stack, and reports whether there is one.
func tellRecursion(c *crash.Crash, f *Finding) bool {
	var longest crash.Run
	for _, run := range slices.Concat(crash.Fold(c.NativeStack), crash.Fold(c.JavaStack)) {
		if run.Times > max(1, longest.Times) {
			longest = run
		}
	}
	var names []string
	for _, frame := range longest.Frames {
		if name := cmp.Or(frame.Method, frame.Function(), frame.Library); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) > 0 {
		f.note("The stack repeats %s, at least %d times.", english.OxfordWordSeries(names, "and"), longest.Times)
	}
	return len(names) > 0
}
