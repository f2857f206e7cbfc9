package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/replay/replay/replay/internal/crash"
)

// A nativeFault is a signal outside the JVM and outside generated code.
type nativeFault struct {
	at, caller crash.Frame // they differ where the fault surfaced in the C library
	byVM       bool        // the VM made the call
}

func nativeFaultOf(c *crash.Crash) (nativeFault, bool) {
	at := c.Culprit()
	if c.Failure != nil || at.Kind != crash.Native {
		return nativeFault{}, false
	}
	stack, caller := c.NativeStack, at
	vmRan := c.Thread.State == crash.InVM || c.Thread.Kind != "" && c.Thread.Kind != "JavaThread"
	if i := slices.IndexFunc(stack, func(f crash.Frame) bool { return f.Function() == "jni_FatalError" }); i >= 0 {
		stack, vmRan = stack[i+1:], false // the VM only did as it was asked
	}
	if i := slices.IndexFunc(stack, func(f crash.Frame) bool { return !isSystem(f) }); i >= 0 && isSystem(at) {
		caller = stack[i]
	}
	byVM := vmRan && isSystem(at) && (caller.Kind != crash.Native || isSystem(caller))
	return nativeFault{at: at, caller: caller, byVM: byVM}, true
}

// signAbort names an abort after its caller, since every abort ends in the same instruction.
func (n nativeFault) signAbort(c *crash.Crash, f *Finding) {
	if c.Signal == "SIGABRT" {
		f.of.Identity = (&crash.Crash{Signal: c.Signal, Frame: n.caller}).Identity()
	}
}

func isWildJump(c *crash.Crash) bool {
	n, ok := nativeFaultOf(c)
	return ok && !n.byVM && n.at.Library == "" && n.caller.Library == "" && c.Thread.State != crash.InNative
}

func tellWildJump(c *crash.Crash, f *Finding) {
	f.say("The JVM jumped to an address where there is no known code.")
	f.note("The pc is in no library and in no compiled method.")
	f.adviseLog(c)
}

func inLibrary(c *crash.Crash) bool {
	n, ok := nativeFaultOf(c)
	return ok && !n.byVM
}

func tellLibrary(c *crash.Crash, f *Finding) {
	n, _ := nativeFaultOf(c)
	n.signAbort(c, f)
	library := n.at.Library
	if n.caller.Kind == crash.Native {
		library = n.caller.Library
	}
	f.of.Library = library
	f.say("Native code in %s crashed.", cmp.Or(library, "an unknown library"))
	f.note("The crash is outside the JVM and outside compiled Java code.")
	switch {
	case n.at.Library != library:
		f.note("It surfaced in %s, which %s had called.", cmp.Or(n.at.Library, "code outside any library"), library)
	case library != "" && isSystem(n.at):
		f.note("%s is part of the system, and seldom at fault itself: look to its caller.", library)
	}
	if method := innermostMethod(c); method != "" {
		f.note("Java entered native code through %s.", method)
	}
	if isSystemLibrary(library) {
		f.advise("Find the native library that made the call, and update it or report the crash to its makers. " +
			"The Java frames say whose method it was: --all lists them.")
	} else {
		f.advise("Update " + library + " or the Java library that loads it, or report the crash to its makers.")
	}
	f.advise("To catch misuse of JNI where it happens, add this JVM option.", "-Xcheck:jni")
	f.adviseCore(c)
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
