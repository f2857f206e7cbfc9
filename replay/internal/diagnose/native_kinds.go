package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/replay/replay/replay/internal/crash"
)

// Here are the rules for the kinds of native library whose crashes have a usual cause.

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
