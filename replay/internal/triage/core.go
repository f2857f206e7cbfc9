package triage

import (
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/crash"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/hotspot/codecache"
	"github.com/replay/replay/replay/internal/hotspot/heap"
	"github.com/replay/replay/replay/internal/plain"
)

// An examiner reads a core. What cannot be read is noted, and the rest goes on.
type examiner struct {
	image   *core.Image
	vm      *hotspot.VM      // nil if its tables cannot be read
	cache   *codecache.Cache // likewise
	heap    *heap.Heap       // found when first needed
	crash   crash.Crash
	process Process

	thread     hotspot.Thread // the one that crashed; null if the VM does not know it
	javaThread bool
	reported   bool              // the VM says that it was reporting an error on that thread
	doubtful   bool              // the VM may have run out of memory, for all that could be read
	frames     []codecache.Frame // those of its frames that run Java methods
}

// Identify returns the cause, frame, method and signature of a JVM's death, without the rest of [Examine].
func Identify(vm *hotspot.VM) *Verdict { return (&examiner{image: vm.Image, vm: vm}).identify() }

// Examine returns the whole verdict on a JVM, with or without the profiles of its compilation.
func Examine(vm *hotspot.VM, profiles bool) *Verdict {
	x := &examiner{image: vm.Image, vm: vm}
	v := x.identify()
	x.try("the Java frames", x.javaFrames)
	x.try("the compilers' threads and queues", x.compilers)
	x.try("the inline tree", func() { v.Inlining = x.inlining(v) })
	if profiles {
		x.try("the profiles", func() { x.profiles(v) })
	}
	x.explain(v)
	return v
}

// examineImage is Examine for a core whose VM may be unreadable, as JDK 8 is without its library.
// The signal and the native frames are still to be had.
func examineImage(image *core.Image, opts Options) (*Verdict, error) {
	vm, err := hotspot.Open(image, opts.Layout)
	if err == nil {
		return Examine(vm, opts.Profiles), nil
	}
	if errors.Is(err, hotspot.ErrNotHotSpot) {
		return nil, fmt.Errorf("%w%s", err, otherRuntimes(image))
	}
	v := (&examiner{image: image, process: Process{Missing: []string{"the VM's own tables: " + err.Error()}}}).identify()
	if v.Crash.Signal == "" {
		return nil, err // any reason for the abort is in those tables
	}
	return v, nil
}

// otherRuntimes points to the commands for the VMs that run on an image's processor.
func otherRuntimes(image *core.Image) string {
	switch {
	case image.PointerSize == 4 && image.Machine == elf.EM_MIPS:
		return ".\nIf that is a Dart VM, use `replay counters`; if it is Android's Dalvik, use `replay traces`"
	case image.Machine == elf.EM_ARM:
		return ".\nIf that is Android's Dalvik, use `replay traces`"
	}
	return ""
}

func (x *examiner) try(what string, read func()) {
	if x.vm == nil {
		return
	}
	if err := layout.Try(read); err != nil {
		x.lack(what, err)
	}
}

func (x *examiner) lack(what string, err error) {
	x.process.Missing = append(x.process.Missing, fmt.Sprintf("%s: %v", what, err))
}

func (x *examiner) identify() *Verdict {
	c := &x.crash
	c.PID, c.JVM.Platform = x.image.PID, "linux"
	x.try("the JVM's version", func() { c.JVM = crash.ParseVMInfo(x.vm.Description()) })
	x.try("the code cache", func() { x.cache = codecache.Open(x.vm) })
	x.doubtful = true
	x.try("the VM's error record", func() {
		x.recordError(x.vm.FatalError())
		x.thread, x.reported = x.vm.Reporter()
		x.doubtful = false
	})
	stoppedItself := c.Failure != nil || c.Exhaustion != nil
	if !x.reported && !stoppedItself && !x.killed() {
		return x.alive()
	}
	var registers core.Thread
	if len(x.image.Threads) > 0 {
		registers = x.image.Threads[0] // the kernel puts the dying thread first
	}
	x.try("the thread that crashed", func() { registers = x.findThread(registers) })
	c.Thread.ID = registers.ID
	x.stack(x.origin(registers, stoppedItself))
	x.try("the thread's name", x.nameThread)
	x.try("the method being compiled", func() {
		if compiler, ok := x.asCompiler(); ok && !compiler.Task().IsNull() {
			c.Task = x.task(compiler.Task())
		}
	})

	v := judge(c)
	v.Process = &x.process
	if v.Cause == CompiledCodeCrash && len(x.frames) > 0 && !x.frames[0].Compiled.IsNull() {
		x.process.BlamedPC = uint64(x.frames[0].PC)
	}
	if x.doubtful && c.Signal == "" && !stoppedItself {
		v.decide(Unknown, "The JVM crashed, but the core lacks what would say why.")
	}
	return v
}

func (x *examiner) recordError(e *hotspot.FatalError) {
	switch {
	case e == nil:
	case e.Call() != "":
		x.crash.Exhaustion = &crash.Exhaustion{Call: e.Call(), Bytes: e.Size, Purpose: strings.TrimSuffix(cmp.Or(e.Detail, e.Message), ".")}
	default:
		x.crash.Failure = &crash.Failure{File: e.File, Line: e.Line, Message: e.Message}
		if e.Detail != "" {
			x.crash.Failure.Message += ": " + strings.Join(strings.Fields(e.Detail), " ")
		}
	}
}

// killed reports whether the process ended of a fault or an abort, not by a request for its core.
func (x *examiner) killed() bool {
	s := x.image.Signal
	return hotspot.IsFatal(s) && (s.Name != "SIGABRT" || s.Code != 0 || x.vm == nil)
}

func (x *examiner) alive() *Verdict {
	v := &Verdict{Crash: &x.crash, Process: &x.process}
	if len(x.process.Missing) > 0 || len(x.image.Threads) == 0 {
		v.decide(Unknown, "The core lacks what would say whether the JVM had crashed.")
		return v
	}
	v.decide(NoCrash, "This JVM had not crashed: the core was taken while it ran.", "No thread had faulted, and the VM was reporting no error.")
	if name := x.image.Signal.Name; name == "SIGABRT" || name == "SIGQUIT" {
		v.note("It was ended by a %s that was sent to it.", name)
	}
	return v
}

// findThread pairs the VM's thread with the kernel's.
func (x *examiner) findThread(first core.Thread) core.Thread {
	for _, t := range x.vm.Threads() {
		if x.thread.IsNull() && t.OnStack(first.SP) || t.Address == x.thread.Address {
			x.thread, x.javaThread = t, true
			break
		}
	}
	if x.thread.IsNull() {
		x.crash.Complete = true // it is none of the VM's Java threads, and so no compiler's
		return first
	}
	if t, ok := x.thread.Registers(); ok {
		return t
	}
	layout.Failf("the core has no registers for it")
	return first
}

func (x *examiner) asCompiler() (hotspot.CompilerThread, bool) {
	if !x.javaThread {
		return hotspot.CompilerThread{}, false
	}
	t, ok := x.thread.AsCompiler()
	return t, ok || x.crash.Thread.Compiler() != ""
}

func (x *examiner) nameThread() {
	t := &x.crash.Thread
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
		x.crash.Complete = len(x.process.Missing) == 0
	}
}

// explain adds the evidence that only a core has.
func (x *examiner) explain(v *Verdict) {
	p := v.Process
	switch {
	case p.BlamedPC != 0 && len(p.JavaFrames) > 0:
		switch f := p.JavaFrames[0]; {
		case f.Approximate:
			v.note("The compiler recorded no position for this pc. The nearest that it did, %d bytes of code away, is %s.", x.frames[0].Distance, f)
		case f.BCI >= 0 || f.Mode == "inlined":
			v.note("The pc is in %s.", f)
		default:
			v.note("The compiler recorded no position in the bytecode for this pc.")
		}
	case v.Cause == OutOfMemory:
		const runaway = 1 << 30
		for _, c := range p.Compilers {
			if c.Memory >= runaway {
				v.note("However, the compilation of %s held %s, far more than is usual. Excluding it may help: %s",
					c.Task.Method, humanize.IBytes(c.Memory), plain.Shell(crash.ExcludeOption(c.Task.Method)))
			}
		}
	case v.Cause == NoCrash && v.Method != "":
		v.note("The longest-running compilation was that of %s.", v.Method)
	case v.Cause == NoCrash && len(p.Compilers) > 0:
		v.note("No compilation was running.")
	}
}
