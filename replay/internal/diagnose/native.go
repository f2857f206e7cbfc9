package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/replay/replay/replay/internal/crash"
)

// Here are the rules for a fault in a native library.

// A nativeFault is a signal outside the JVM and outside generated code.
type nativeFault struct {
	at, caller crash.Frame // they differ where the fault surfaced in the C library
	byVM       bool        // the VM made the call
}

func nativeFaultOf(c *crash.Crash) (nativeFault, bool) {
	at := c.Culprit()
	if at.Kind == 0 && c.Failure == nil && c.Signal != "" &&
		(c.Thread.State == crash.InNative || c.Thread.Kind == crash.ForeignThread) {
		at.Kind = crash.Native // the VM could not even name the frame
	}
	if c.Failure != nil || at.Kind != crash.Native {
		return nativeFault{}, false
	}
	stack, caller := c.NativeStack, at
	ownThread := c.Thread.Kind != "" && c.Thread.Kind != "JavaThread" && c.Thread.Kind != crash.ForeignThread
	// The VM thread also ends the process, and Windows then runs each library's clean-up on it.
	mayBeExit := c.Thread.Kind == "VMThread" && len(stack) == 0 && strings.EqualFold(at.Library, "ntdll.dll")
	vmRan := c.Thread.State == crash.InVM || ownThread && !mayBeExit
	if i := slices.IndexFunc(stack, func(f crash.Frame) bool { return f.Function() == "jni_FatalError" }); i >= 0 {
		stack, vmRan = stack[i+1:], false // the VM only did as it was asked
	}
	if i := slices.IndexFunc(stack, func(f crash.Frame) bool { return !passesOn(c, f) }); i >= 0 && passesOn(c, at) {
		caller = stack[i]
		// The VM calls only the basic libraries. Any other above it was doing its own work.
		vmRan = vmRan && !slices.ContainsFunc(stack[:i], func(f crash.Frame) bool { return !isSystem(f) })
	}
	byVM := vmRan && isSystem(at) && (caller.Kind != crash.Native || isSystem(caller))
	return nativeFault{at: at, caller: caller, byVM: byVM}, true
}

// library returns the one to blame, which is the system's only where no caller is on record.
func (n nativeFault) library() string {
	if n.caller.Kind == crash.Native {
		return n.caller.Library
	}
	return n.at.Library
}

// signAbort names an abort after its caller, since every abort ends in the same instruction.
func (n nativeFault) signAbort(c *crash.Crash, f *Finding) {
	if c.Signal == "SIGABRT" {
		f.of.Identity = (&crash.Crash{Signal: c.Signal, Frame: n.caller}).Identity()
	}
}

// blame says what every verdict on a library does, and returns the library.
func (f *Finding) blame(c *crash.Crash) string {
	n, _ := nativeFaultOf(c)
	n.signAbort(c, f)
	library := n.library()
	f.of.Library = library
	if n.at.Library != library {
		f.note("It surfaced in %s, which %s had called.", cmp.Or(n.at.Library, "code outside any library"), library)
	}
	f.noteEntry(c)
	return library
}

func (f *Finding) noteEntry(c *crash.Crash) {
	if method := innermostMethod(c); method != "" {
		f.note("Java entered native code through %s.", method)
	} else if c.Thread.Kind == crash.ForeignThread {
		f.note("The thread is one that native code had started, so it has no Java frames.")
	}
}

// innermostMethod returns the Java method that the crashing thread was in, or "".
func innermostMethod(c *crash.Crash) string {
	for _, stack := range [][]crash.Frame{c.JavaStack, c.NativeStack, {c.Frame}} {
		if i := slices.IndexFunc(stack, crash.Frame.IsJava); i >= 0 {
			return stack[i].Method
		}
	}
	return ""
}

func isJDKMethod(method string) bool {
	return startsWithAny(method, "java.", "javax.", "jdk.", "sun.", "com.sun.media.", "com.sun.imageio.")
}

func isOfJavaFX(method string) bool {
	return startsWithAny(method, "com.sun.glass.", "com.sun.prism.", "com.sun.javafx.", "com.sun.webkit.")
}

func (f *Finding) adviseJavaFX() {
	f.advise("The call was JavaFX's own. Update JavaFX, or the JDK 8 that brings it: " +
		"an old one does not fit a newer system.")
}

// loadsLibrary reports whether Java was only loading or unloading the code that crashed.
func loadsLibrary(method string) bool {
	return containsAny(method, "NativeLibrary::", "NativeLibraries::")
}

func inLibrary(c *crash.Crash) bool {
	n, ok := nativeFaultOf(c)
	return ok && !n.byVM
}

func inFamily(members family) func(*crash.Crash) bool {
	return func(c *crash.Crash) bool {
		n, _ := nativeFaultOf(c)
		return inLibrary(c) && members.has(n.library())
	}
}

const nullPage = 64 << 10 // no system maps so low an address

func isNull(c *crash.Crash) bool {
	a := c.Siginfo.Address
	return a != nil && *a < nullPage && c.Siginfo.Code != "SI_KERNEL" && c.Siginfo.Code != "unknown" &&
		(c.Signal == "EXCEPTION_ACCESS_VIOLATION" || c.Siginfo.Code != "")
}

func isPartOfSystem(c *crash.Crash, library string) bool {
	return isSystemLibrary(library) || isOfOS(c, library)
}

func tellLibrary(c *crash.Crash, f *Finding) {
	library, method := f.blame(c), innermostMethod(c)
	class, _, _ := strings.Cut(method, "::")
	ofSystem := isPartOfSystem(c, library)
	f.say("Native code in %s crashed.", cmp.Or(library, "an unknown library"))
	tellNativeFault(c, f)
	if library != "" && ofSystem {
		f.note("%s is part of the system, and seldom at fault itself: look to its caller.", library)
	}
	switch {
	case profilers.has(library) || isAgent(c, library):
		f.advise(library + " is an agent or a profiler. Run without it to confirm.")
	case loadsLibrary(method):
		f.advise("A library crashed as it was being loaded or unloaded. Check that it was built for this system " +
			"and processor, and that no older copy of it, or of what it needs, is found first.")
	case strings.HasPrefix(c.Frame.Symbol, "ffi_prep_closure"):
		f.advise("JNA likely found no folder in which it may make code. Give it one that is not mounted noexec.",
			"-Djna.tmpdir=FOLDER")
		return
	case strings.HasPrefix(class, "com.sun.jna."):
		f.advise("The call came through JNA, which checks nothing. Compare the Java declaration with the C one: " +
			"types, structure sizes, and memory or callbacks that Java has already collected.")
	case isOfJavaFX(method):
		f.adviseJavaFX()
		return
	case !ofSystem || method != "":
		f.advise("Check " + cmp.Or(method, "each call into it") + " for a use of an object that was closed, " +
			"is not yet set up, or is in use on another thread. Native code seldom checks.")
	}
	switch {
	case strings.HasPrefix(library, "jna") && strings.HasSuffix(library, ".tmp"):
		f.advise("That file is JNA's own library, or one that it unpacked. Update both.")
	case !ofSystem:
		f.advise("Update " + crash.LastingName(library) + " or the Java library that loads it, " +
			"or report the crash to its makers.")
	case method != "":
		f.advise("Find the native library that " + class + " loads, and update it or report the crash to its makers.")
	default:
		f.noteSuspects(c)
		f.advise("Find the native library that made the call, and update it or report the crash to its makers.")
	}
	f.adviseCheckJNI()
	f.adviseCore(c)
}

// tellNativeFault says what kind of mistake the signal points to.
func tellNativeFault(c *crash.Crash, f *Finding) {
	switch signal := strings.ToLower(c.Signal); {
	case isNull(c) && c.PC == *c.Siginfo.Address:
		f.note("It called a function through a pointer that was never set.")
	case isNull(c):
		f.note("It used a null pointer.")
	case containsAny(signal, "0xe06d7363", "cxx_exception"):
		f.note("It threw a C++ exception that nothing caught.")
	case containsAny(signal, "sigfpe", "divide_by_zero"):
		f.note("It divided by zero.")
	case signal == "sigabrt", isSystem(c.Frame) && c.Frame.Function() == "abort": // as pid 1, which ignores SIGABRT
		f.note("It gave up by calling abort. Its last words are on the process's standard error.")
	case c.Fault != nil && !c.Fault.Mapped:
		f.note("It used an address at which nothing is mapped: memory that was freed, or lies past a buffer's end.")
	default:
		f.note("The crash is outside the JVM and outside compiled Java code.")
	}
}

func isNowhere(c *crash.Crash) bool {
	n, _ := nativeFaultOf(c)
	return inLibrary(c) && n.at.Library == "" && n.caller.Library == "" && c.Thread.State != crash.InNative
}

func ranUnloadedCode(c *crash.Crash) bool {
	n, _ := nativeFaultOf(c)
	calledNowhere := c.Siginfo.Address != nil && *c.Siginfo.Address == c.PC // a VM may then name the caller's frame
	return c.Thread.Kind == crash.ForeignThread &&
		(isNowhere(c) || inLibrary(c) && calledNowhere && isSystemLibrary(n.library()))
}

func tellUnloadedCode(c *crash.Crash, f *Finding) {
	f.say("A thread of some native library jumped to where there is no code.")
	f.note("The thread is not the JVM's. Its library was likely unloaded under it, or it called back through " +
		"a pointer that was no longer valid.")
	f.noteSuspects(c)
	f.advise("Stop each native library's threads before the JVM exits or the library is unloaded, " +
		"and keep a reference to each callback for as long as it may be called.")
	f.adviseCore(c)
}

func tellWildJump(c *crash.Crash, f *Finding) {
	f.say("The JVM jumped to an address where there is no known code.")
	f.note("The pc is in no library and in no compiled method.")
	f.noteSuspects(c)
	f.adviseLog(c)
}
