package hotspot

import (
	"slices"

	"github.com/replay/replay/core"
)

// IsFatal reports whether a signal is one that a crash ends in.
func IsFatal(s core.Signal) bool {
	const windowsError = 0xc0000000 // the severity of an exception's code. A tool that asks for a dump has a lower one
	if uint32(s.Number) >= windowsError {
		return true
	}
	return slices.Contains([]string{"SIGABRT", "SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE"}, s.Name)
}

// Registers returns the kernel's record of the thread. It goes by the stack first, since
// ids differ if a debugger outside a container took the core.
func (t Thread) Registers() (core.Thread, bool) {
	threads := t.vm.Image.Threads
	i := slices.IndexFunc(threads, func(k core.Thread) bool { return t.OnStack(k.SP) })
	if i < 0 {
		i = slices.IndexFunc(threads, func(k core.Thread) bool { return k.ID == t.ID() })
	}
	if i < 0 {
		return core.Thread{}, false
	}
	return threads[i], true
}

// State returns what kind of code the thread is in, by the VM's name for it, or "" for any but the common three.
func (t Thread) State() string {
	for _, name := range []string{"_thread_in_Java", "_thread_in_vm", "_thread_in_native"} {
		if t.vm.Int(t.AddressOf("_thread_state"), 4) == t.vm.Constant(name) {
			return name
		}
	}
	return ""
}

// InternalName returns the name of a thread that runs no Java, such as "GC Thread#0", or "" if it has none.
func (t Thread) InternalName() string {
	const longest = 64
	// A few such threads have something else in this place.
	field := t.vm.At("NamedThread", t.Address).AddressOf("_name")
	if !t.vm.ReadIf(field, func(at core.Address) bool {
		name, err := t.vm.Image.PeekCString(at, longest)
		unprintable := func(c byte) bool { return c < ' ' || c > '~' }
		return err == nil && len(name) > 2 && !slices.ContainsFunc([]byte(name), unprintable)
	}) {
		return ""
	}
	return t.vm.Text(t.vm.Pointer(field), longest)
}
