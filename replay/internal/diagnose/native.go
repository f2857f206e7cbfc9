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

func inAllocator(f crash.Frame) bool {
	name := strings.TrimLeft(strings.TrimPrefix(f.Function(), "__libc_"), "_")
	return isSystem(f) && (startsWithAny(name, "int_malloc", "int_free", "malloc", "unlink_chunk", "tcache_",
		"RtlFreeHeap", "RtlAllocateHeap", "tiny_free", "tiny_malloc", "szone_") ||
		slices.Contains([]string{"free", "cfree", "calloc", "realloc"}, name))
}

func hasDamagedCHeap(c *crash.Crash) bool {
	n, ok := nativeFaultOf(c)
	return ok && (c.Warnings.Abort != "" || inAllocator(n.at) || containsAny(c.Signal, "0xc0000374", "HEAP_CORRUPTION"))
}

func tellCHeap(c *crash.Crash, f *Finding) {
	library, words := f.blame(c), c.Warnings.Abort
	switch {
	case containsAny(words, "stack smashing", "buffer overflow"):
		f.say("Native code wrote past the end of a buffer, and the C library stopped it: %s.", words)
		f.advise("Update " + cmp.Or(library, "that library") + ", or report the crash to its makers with the stack.")
		return
	case words != "":
		f.say("Native code damaged the C heap, and the C library stopped the process: %s.", words)
	default:
		f.say("The C library's allocator crashed, so native code had likely damaged its heap.")
	}
	f.note("Memory was freed twice, used after it was freed, or overrun. The code that met the damage " +
		"need not be the code that did it.")
	if f.noteSuspects(c); isSystemLibrary(library) {
		library = "each native library"
	}
	f.advise("Look first in " + library + " for an object that is closed twice or by two threads, and update it. " +
		"Unsafe.freeMemory can do the same.")
	if c.JVM.System() == "linux" && !c.Host.Musl {
		f.advise("To make the damage show sooner, start Java with this in its environment.", "MALLOC_PERTURB_=165")
	}
	f.adviseCore(c)
}

// misfitsMusl knows the signs of a library that was linked against glibc. musl leaves a missing function's slot as
// the file has it, so a call jumps to a small offset.
func misfitsMusl(c *crash.Crash) bool {
	const leastOffset, leastProgram = 0x400, 0x400000 // no program is loaded below that
	n, _ := nativeFaultOf(c)
	unlinked := c.PC >= leastOffset && c.PC < leastProgram
	if !inLibrary(c) {
		return false
	}
	if !c.Host.Musl && !strings.HasPrefix(n.at.Library, "ld-musl") {
		return unlinked && len(c.Libraries) == 0 && c.JVM.System() == "linux" && c.Thread.State != crash.InJava
	}
	hasShim := slices.ContainsFunc(c.Libraries, func(path string) bool {
		return containsAny(path, "gcompat", "glibc-compat", "ld-linux")
	})
	return unlinked || (hasShim || loadsLibrary(innermostMethod(c))) && !isJDKLibrary(c, n.library())
}

func tellMusl(c *crash.Crash, f *Finding) {
	f.blame(c)
	f.say("A native library was likely built for glibc, and run on musl, which Alpine Linux has.")
	f.note("Such a library loads, and jumps to a very low address when it calls a function that musl lacks.")
	f.noteSuspects(c)
	f.advise("Use an image that has glibc, such as Debian's or Ubuntu's, or a build of the library for musl.")
}

func callsOpenGL(method string) bool {
	return startsWithAny(method, "org.lwjgl.opengl.GL", "jogamp.opengl.", "com.sun.opengl.impl.")
}

func inGraphics(c *crash.Crash) bool {
	n, _ := nativeFaultOf(c)
	unnamed := isSystemLibrary(n.library()) || strings.HasPrefix(stem(n.library()), "lwjgl")
	return inLibrary(c) && (graphics.has(n.library()) || unnamed && callsOpenGL(innermostMethod(c)))
}

func tellGraphics(c *crash.Crash, f *Finding) {
	library, method := f.blame(c), innermostMethod(c)
	if graphics.has(library) {
		f.say("The graphics driver crashed, in %s.", library)
	} else {
		f.say("A call of OpenGL crashed, likely in the graphics driver or for lack of one.")
	}
	tellNativeFault(c, f)
	if callsOpenGL(method) {
		f.advise("If the program is yours, check that call of " + method + ". A driver crashes when no context is " +
			"current on the thread, or when a buffer is unbound, freed or too short.")
	}
	f.advise("Install the latest driver from the maker of the graphics card, or go back if the crash came with one.")
	switch {
	case strings.HasPrefix(method, "sun.java2d.d3d"), strings.HasPrefix(method, "sun.awt.windows"):
		f.advise("To draw without the driver, add this JVM option.", "-Dsun.java2d.d3d=false")
	case strings.HasPrefix(method, "sun.java2d.opengl") && c.JVM.System() != "bsd":
		f.advise("To draw without the driver, add this JVM option.", "-Dsun.java2d.opengl=false")
	case startsWithAny(method, "com.sun.prism.", "com.sun.glass."):
		f.advise("To have JavaFX draw without the driver, add this JVM option.", "-Dprism.order=sw")
	}
}

func tellAudio(c *crash.Crash, f *Finding) {
	f.say("The audio driver or its library crashed, in %s.", f.blame(c))
	tellNativeFault(c, f)
	f.advise("Update the audio driver, and switch off any program that adds effects to sound. Try another device.")
	f.advise("If the program is yours, check that it uses no line or device after closing it.")
}

func tellDesktop(c *crash.Crash, f *Finding) {
	f.say("The desktop's own library %s crashed, likely because of how it was called.", f.blame(c))
	tellNativeFault(c, f)
	f.note("Such a library takes calls from one thread only, and none for a window that is gone.")
	switch method := innermostMethod(c); {
	case strings.HasPrefix(method, "org.eclipse.swt."):
		f.advise("Update SWT, or the Eclipse that brings it: an old one does not fit a newer desktop.")
	case isOfJavaFX(method):
		f.adviseJavaFX()
	case isJDKMethod(method):
		f.adviseUpdate(c)
	}
	f.advise("Make each call that touches a window on the toolkit's own thread, and load only one toolkit.")
	if c.JVM.System() == "bsd" {
		f.advise("On macOS, GLFW and SWT need the process's first thread; AWT and JavaFX must not have this option.",
			"-XstartOnFirstThread")
	}
}

func inJDKLibrary(c *crash.Crash) bool {
	n, _ := nativeFaultOf(c)
	method := innermostMethod(c)
	// These only pass a call on to the application's code.
	forwards := loadsLibrary(method) || containsAny(method, "java.lang.invoke.", "jdk.internal.foreign.")
	return inLibrary(c) && !forwards && (isJDKLibrary(c, n.library()) ||
		n.at.Library != "" && isPartOfSystem(c, n.library()) && isJDKMethod(method))
}

func tellJDKLibrary(c *crash.Crash, f *Finding) {
	library := f.blame(c)
	if isPartOfSystem(c, library) {
		f.say("Native code that is part of the JDK crashed, in a call of %s.", library)
	} else {
		f.say("%s, which is part of the JDK, crashed.", library)
	}
	tellNativeFault(c, f)
	switch name, method := stem(library), innermostMethod(c); {
	case name == "jimage":
		f.note("It reads the JDK's lib/modules, which is mapped into memory. " +
			"It likely crashed because that file changed, or because the JVM was already exiting.")
		f.advise("If the JDK was updated while this JVM ran, a restart is the cure. If it recurs, install the JDK " +
			"again.")
	case name == "zip", strings.HasPrefix(method, "java.util.zip."):
		f.advise("Check that no archive changes while it is open, and that no thread uses an Inflater, " +
			"a Deflater or a ZipFile that another has closed.")
	case name == "fontmanager", name == "t2k", strings.HasPrefix(method, "sun.font."):
		f.advise("Look for a damaged font, or one whose file was deleted while in use. In a container, install " +
			"fontconfig.")
	case name == "jdwp", name == "dt_socket", name == "instrument":
		f.advise("That library serves debuggers and agents. Run without them to confirm.")
	}
	f.noteSuspects(c)
	f.adviseUpdate(c)
	f.adviseCore(c)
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
