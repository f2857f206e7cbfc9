package postmortem

import (
	"slices"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/crash"
	"github.com/replay/replay/replay/internal/hotspot"
)

// findThread pairs the VM's thread with the kernel's.
func (x *Death) findThread(first core.Thread) core.Thread {
	for _, t := range x.vm.Threads() {
		if x.thread.IsNull() && t.OnStack(first.SP) || t.Address == x.thread.Address {
			x.thread, x.javaThread = t, true
			break
		}
	}
	if x.thread.IsNull() {
		x.Complete = true // it is none of the VM's Java threads, and so no compiler's
		return first
	}
	t, ok := x.thread.Registers()
	if !ok {
		layout.Failf("the core has no registers for it")
	}
	return t
}

func (x *Death) asCompiler() (hotspot.CompilerThread, bool) {
	if !x.javaThread {
		return hotspot.CompilerThread{}, false
	}
	t, ok := x.thread.AsCompiler()
	return t, ok || x.Thread.Compiler() != ""
}

func (x *Death) nameThread() {
	t := &x.Thread
	switch {
	case x.javaThread:
		t.Kind, t.State = "JavaThread", x.thread.State()
		if compiler, ok := x.thread.AsCompiler(); ok {
			t.Name = x.compilerName(compiler)
		} else {
			t.Name = x.threadName(x.thread)
		}
	case !x.thread.IsNull():
		t.Kind, t.Name = "Thread", x.thread.InternalName()
		x.Complete = len(x.Process.Missing) == 0
	case x.Complete && len(x.Process.Missing) == 0 && !slices.ContainsFunc(x.NativeStack, isOfJVM):
		t.Kind = crash.ForeignThread
	}
}

func isOfJVM(f crash.Frame) bool { return f.Kind != crash.Native }
