package hotspot

import (
	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
)

// Thread is a JavaThread. Compiler threads are among them.
type Thread struct {
	vm *VM
	layout.Object
}

// Threads returns the VM's Java threads.
func (vm *VM) Threads() []Thread {
	var threads []Thread
	if !vm.Provides("ThreadsSMRSupport::_java_thread_list") {
		for t := range Chain(vm.Statics("Threads").Follow("_thread_list", "JavaThread"), "_next") {
			threads = append(threads, Thread{vm, t})
		}
		return threads
	}
	list := vm.Statics("ThreadsSMRSupport").Follow("_java_thread_list", "ThreadsList")
	for _, at := range vm.pointers(list.Pointer("_threads"), list.Count("_length", maxElements)) {
		threads = append(threads, Thread{vm, vm.At("JavaThread", at)})
	}
	return threads
}

// ID returns the kernel's number for the thread.
func (t Thread) ID() int {
	return int(t.vm.Int(t.Follow("_osthread", "OSThread").AddressOf("_thread_id"), 4))
}

// OnStack reports whether an address lies in the thread's stack.
func (t Thread) OnStack(at core.Address) bool {
	base := t.Pointer("_stack_base")
	return at < base && uint64(base-at) <= t.Uint("_stack_size")
}

// Crashed reports whether this is the thread whose error ended the VM.
func (t Thread) Crashed() bool {
	if t.vm.Provides("VMError::_thread") {
		if reporter := t.vm.Statics("VMError").Pointer("_thread"); reporter != 0 {
			return reporter == t.Address
		}
	}
	// The VM did not say, but the kernel lists first the thread that took the signal.
	image := t.vm.Image
	return IsFatal(image.Signal) && len(image.Threads) > 0 && image.Threads[0].ID == t.ID()
}
