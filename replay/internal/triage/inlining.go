package triage

import (
	"cmp"
	"slices"
	"strings"

	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/hotspot/ci"
	"github.com/replay/replay/replay/internal/hotspot/codecache"
	"github.com/replay/replay/replay/internal/profile"
)

// treeOf builds an inline tree from its nodes, given parent before children with their depths.
type treeOf struct{ path []*Call }

func (t *treeOf) add(depth int, call *Call) {
	const maxDepth = 256 // C2 stops far short of it
	if depth < 0 || depth > min(len(t.path), maxDepth) || depth == 0 && len(t.path) > 0 {
		return
	}
	if depth > 0 {
		t.path[depth-1].Callees = append(t.path[depth-1].Callees, call)
	}
	t.path = append(t.path[:depth], call)
}

func (t *treeOf) root() *Call {
	if len(t.path) == 0 {
		return nil
	}
	return t.path[0]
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
	i := slices.IndexFunc(inFlight, func(c ci.Compilation) bool { return c.ID == id && c.Level == replay.LevelC2 })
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
