package triage

import (
	"cmp"
	"strings"
	"time"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/crash"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/hotspot/ci"
	"github.com/replay/replay/replay/internal/hotspot/heap"
	"github.com/replay/replay/replay/internal/profile"
)

// maxQueued is how many tasks of a queue are named.
const maxQueued = 100

func compilerOfLevel(level int) string { return strings.ToLower(replay.CompilerOf(level)) }

func (x *examiner) compilerOf(level int) string {
	if name := compilerOfLevel(level); name == "c1" || !x.vm.BoolFlag("UseJVMCICompiler") {
		return name
	}
	return "jvmci"
}

func (x *examiner) task(object layout.Object) *crash.Task {
	t := ci.TaskOf(x.vm, object)
	return &crash.Task{Compiler: x.compilerOf(t.Level), ID: t.ID, Level: t.Level, Method: profile.MethodName(t.Method.Ref()), EntryBCI: t.EntryBCI}
}

func (x *examiner) threadName(t hotspot.Thread) string {
	if x.heap == nil {
		x.heap = heap.Of(x.vm)
	}
	return cmp.Or(x.heap.ThreadName(t), "Unknown thread")
}

// compilerName falls back on the thread's queue, so that a compiler is known without the Java heap.
func (x *examiner) compilerName(t hotspot.CompilerThread) string {
	name, err := layout.Get(func() string { return x.threadName(t.Thread) })
	if err != nil {
		return strings.ToUpper(queueCompiler(t)) + " CompilerThread"
	}
	return name
}

// queueCompiler reads "C2 compile queue", or JDK 8's "C2 CompileQueue" and "C2MethodQueue".
func queueCompiler(t hotspot.CompilerThread) string {
	name, _, _ := strings.Cut(strings.ToLower(t.QueueName()), " ")
	return strings.TrimSuffix(name, "methodqueue")
}

// compilers lists what each compiler thread is doing, and what waits for it.
func (x *examiner) compilers() {
	// A core has no clock. The latest time that the VM wrote down stands in for the present.
	now, _ := layout.Get(x.vm.SampledAge) // without it, the bound is only looser
	var starts []time.Duration
	queues := map[core.Address]bool{}
	for _, thread := range x.vm.Threads() {
		t, ok := thread.AsCompiler()
		if !ok {
			continue
		}
		c, start := CompilerThread{Name: x.compilerName(t)}, t.LastFree()
		if task := t.Task(); !task.IsNull() {
			c.Task, start = x.task(task), max(start, hotspot.Queued(task))
			if registers, ok := t.Registers(); ok {
				c.Memory = t.ArenaBytes(registers.SP)
			}
		}
		now = max(now, start)
		x.process.Compilers, starts = append(x.process.Compilers, c), append(starts, start)
		if !queues[t.Queue().Address] {
			queues[t.Queue().Address] = true
			x.try("the "+t.QueueName(), func() { now = max(now, x.queue(t)) })
		}
	}
	for i, start := range starts {
		if c := &x.process.Compilers[i]; c.Task != nil && start > 0 {
			c.Started, c.Elapsed = start, now-start
		}
	}
}

// queue adds a thread's queue, and returns the time of its latest request.
func (x *examiner) queue(t hotspot.CompilerThread) (latest time.Duration) {
	q := Queue{Compiler: queueCompiler(t)}
	for task := range hotspot.Chain(t.Queue().Follow("_first", "CompileTask"), "_next") {
		latest = max(latest, hotspot.Queued(task))
		if q.Length++; q.Length <= maxQueued {
			// The method of a waiting task may have been unloaded.
			if named, err := layout.Get(func() *crash.Task { return x.task(task) }); err == nil {
				q.Tasks = append(q.Tasks, *named)
			}
		}
	}
	x.process.Queues = append(x.process.Queues, q)
	return latest
}
