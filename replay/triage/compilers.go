package triage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/ci"
	"github.com/replay/replay/replay/hotspot"
	"github.com/replay/replay/replay/hotspot/codecache"
	"github.com/replay/replay/replay/hotspot/heap"
	"github.com/replay/replay/replay/hserr"
	"github.com/replay/replay/replay/plain"
	"github.com/replay/replay/replay/profile"
)

// maxQueued is how many tasks of a queue are named.
const maxQueued = 100

func compilerOfLevel(level int) string {
	if level == ci.LevelC2 {
		return "c2"
	}
	return "c1"
}

func (x *examiner) compilerOf(level int) string {
	if name := compilerOfLevel(level); name == "c1" || !x.vm.BoolFlag("UseJVMCICompiler") {
		return name
	}
	return "jvmci"
}

func (x *examiner) task(object layout.Object) *hserr.Task {
	t := ci.TaskOf(x.vm, object)
	return &hserr.Task{Compiler: x.compilerOf(t.Level), ID: t.ID, Level: t.Level, Method: profile.MethodName(t.Method.Ref()), EntryBCI: t.EntryBCI}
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
			if named, err := layout.Get(func() *hserr.Task { return x.task(task) }); err == nil {
				q.Tasks = append(q.Tasks, *named)
			}
		}
	}
	x.process.Queues = append(x.process.Queues, q)
	return latest
}

func treeOfCompile(c *replay.Compile) *Call {
	var tree treeOf
	for _, node := range c.Inline {
		tree.add(node.Depth, &Call{Method: profile.MethodName(node.Method), BCI: node.BCI})
	}
	return tree.root()
}

// inlining returns the inline tree of the verdict's method, choosing that method first if nothing crashed.
func (x *examiner) inlining(v *Verdict) *Call {
	if x.process.BlamedPC != 0 {
		f := x.frames[0]
		return crashedTree(f.Compiled.InlineTree(), f.Scopes, true)
	}
	busy := slices.DeleteFunc(slices.Clone(x.process.Compilers), func(c CompilerThread) bool {
		return c.Task == nil || v.Cause != NoCrash && (v.Crash.Task == nil || c.Task.ID != v.Crash.Task.ID)
	})
	if len(busy) == 0 {
		return nil
	}
	longest := slices.MinFunc(busy, func(a, b CompilerThread) int {
		return cmp.Or(cmp.Compare(a.Started, b.Started), a.Task.ID-b.Task.ID)
	})
	v.Compiler, v.Method = longest.Task.Compiler, longest.Task.Method
	return x.inliningSoFar(longest.Task.ID)
}

// inliningSoFar returns what a compilation in flight had decided to inline. C1 keeps no record of it.
func (x *examiner) inliningSoFar(id int) *Call {
	inFlight, _ := ci.InFlight(x.vm) // an error is about another thread
	i := slices.IndexFunc(inFlight, func(c ci.Compilation) bool { return c.ID == id && c.Level == ci.LevelC2 })
	if i < 0 {
		return nil
	}
	snapshot, err := inFlight[i].Replay(ci.Options{ProfilesOnly: true})
	if err != nil {
		layout.Fail(err)
	}
	line := snapshot.File.Compile()
	if line == nil {
		layout.Failf("%s", strings.Join(snapshot.Missing(), "; "))
	}
	return treeOfCompile(line)
}

// crashedTree copies a compiled method's tree, and marks the call that the scopes of the faulting pc lead to.
func crashedTree(node *codecache.Inlined, scopes []codecache.Scope, crashed bool) *Call {
	call := &Call{Method: profile.MethodName(node.Method.Ref()), BCI: node.BCI, Crashed: crashed && len(scopes) == 1}
	for _, callee := range node.Callees {
		last := len(scopes) - 1
		onPath := crashed && last > 0 && scopes[last].BCI == callee.BCI && scopes[last-1].Method == callee.Method
		call.Callees = append(call.Callees, crashedTree(callee, scopes[:max(last, 0)], onPath))
	}
	return call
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
					c.Task.Method, humanize.IBytes(c.Memory), plain.Shell(hserr.ExcludeOption(c.Task.Method)))
			}
		}
	case v.Cause == NoCrash && v.Method != "":
		v.note("The longest-running compilation was that of %s.", v.Method)
	case v.Cause == NoCrash && len(p.Compilers) > 0:
		v.note("No compilation was running.")
	}
}

// String returns the method and the position: "a.B::m (B.java:12, bci 4)".
func (f JavaFrame) String() string {
	var place []string
	if f.Line > 0 {
		place = append(place, fmt.Sprintf("%s:%d", cmp.Or(f.File, "line"), f.Line))
	}
	if f.BCI >= 0 {
		place = append(place, fmt.Sprintf("bci %d", f.BCI))
	}
	if place == nil {
		return f.Method
	}
	return f.Method + " (" + strings.Join(place, ", ") + ")"
}
