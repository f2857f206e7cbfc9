package diagnose

import (
	"cmp"
	"strings"

	"github.com/replay/replay/replay/internal/crash"
)

const vmHeadline = "The JVM crashed in its own code, outside the JIT compiler."

func inUnsafe(c *crash.Crash) bool {
	if c.Failure != nil || !inVM(c) {
		return false
	}
	_, name, _ := strings.Cut(innermostMethod(c), ".Unsafe::")
	return strings.HasPrefix(c.Culprit().Function(), "Unsafe_") || accessesMemory(name)
}

// accessesMemory tells the methods of Unsafe that take an address from the likes of park and defineClass.
func accessesMemory(name string) bool {
	return strings.Contains(name, "Memory") || strings.HasPrefix(name, "get") || strings.HasPrefix(name, "put") ||
		strings.HasPrefix(name, "compareAnd")
}

func tellUnsafe(c *crash.Crash, f *Finding) {
	f.say(vmHeadline)
	f.note("It was carrying out a call of Unsafe, so the caller probably passed a bad address.")
	f.advise("Find the code that called Unsafe in the Java frames, which --all lists. " +
		"Look there for memory that is used after it was freed or unmapped.")
	f.adviseCore(c)
}

func inVM(c *crash.Crash) bool { return c.Failure != nil || c.Culprit().Kind != 0 }

func tellVM(c *crash.Crash, f *Finding) {
	culprit := c.Culprit()
	n, surfacedOutside := nativeFaultOf(c)
	if surfacedOutside {
		culprit = n.caller
		n.signAbort(c, f)
	}
	f.say(vmHeadline)
	switch name := culprit.Function(); {
	case c.Failure != nil:
		f.note("One of the VM's own checks failed, on a thread that was compiling nothing.")
	case strings.HasPrefix(name, "jni_"):
		f.note("It was carrying out a JNI call, so the native caller probably passed a bad argument.")
	case culprit.Kind == crash.Interpreted:
		f.note("The fault is in the interpreter, which was running %s.", culprit.Method)
	case strings.Contains(name, "arraycopy"):
		f.note("It was copying memory, so a bad address given to Unsafe or a direct buffer " +
			"that was freed or unmapped is likely.")
	case culprit.Kind != crash.VM:
		f.note("The fault is in glue code that the VM generates for itself.")
	default:
		f.note("The fault is in the JVM's library, on a thread that was compiling nothing.")
	}
	f.note("The VM can be the victim of damage done earlier by native code, Unsafe or faulty hardware.")
	if surfacedOutside {
		f.note("The fault is in %s, but it was the VM that had called it.",
			cmp.Or(n.at.Library, "code outside any library"))
	}
	f.advise("Rule out native code with this JVM option, and test the machine's memory.", "-Xcheck:jni")
	f.adviseUpdate()
	f.adviseCore(c)
}
