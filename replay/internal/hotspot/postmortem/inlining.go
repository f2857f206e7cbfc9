package postmortem

import (
	"slices"

	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/crash"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/hotspot/ci"
	"github.com/replay/replay/replay/internal/hotspot/codecache"
)

// CrashedCode returns the inline tree of the code that crashed, with the faulting call marked,
// or nil if no compiled code did. Call it, and the others here, inside [Death.Attempt].
func (x *Death) CrashedCode() *crash.Call {
	if x.BlamedPC == 0 {
		return nil
	}
	f := x.frames[0]
	return crashedTree(f.Compiled.InlineTree(), f.Scopes, true)
}

// CrashedMethods returns the first methods of that tree, the outermost first.
func (x *Death) CrashedMethods(limit int) []hotspot.Method {
	var methods []hotspot.Method
	pending := []*codecache.Inlined{x.frames[0].Compiled.InlineTree()}
	for len(pending) > 0 && len(methods) < limit {
		next := pending[0]
		pending = append(pending[1:], next.Callees...)
		if !slices.Contains(methods, next.Method) {
			methods = append(methods, next.Method)
		}
	}
	return methods
}

// InlinedSoFar returns the compile line of the compilation that crashed or, if nothing did, of the one that had run
// longest. It is nil if there is none, and for C1, which keeps no record of what it inlines.
func (x *Death) InlinedSoFar() *replay.Compile {
	task := x.Task
	if x.Process.Alive {
		task = x.Process.Longest()
	}
	if task == nil || task.Level != replay.LevelC2 {
		return nil
	}
	inFlight, err := ci.InFlight(x.vm)
	i := slices.IndexFunc(inFlight, func(c ci.Compilation) bool { return c.ID == task.ID })
	if i < 0 {
		if err != nil {
			layout.Fail(err)
		}
		return nil
	}
	tree, err := inFlight[i].InlineTree()
	if err != nil {
		layout.Fail(err)
	}
	c := inFlight[i]
	return &replay.Compile{Method: c.Method.Ref(), EntryBCI: c.EntryBCI, Level: c.Level, Inline: tree}
}

// crashedTree copies a compiled method's tree, and marks the call that the scopes of the faulting pc lead to.
func crashedTree(node *codecache.Inlined, scopes []codecache.Scope, crashed bool) *crash.Call {
	call := &crash.Call{Method: node.Method.Ref().String(), BCI: node.BCI, Crashed: crashed && len(scopes) == 1}
	for _, callee := range node.Callees {
		last := len(scopes) - 1
		onPath := crashed && last > 0 && scopes[last].BCI == callee.BCI && scopes[last-1].Method == callee.Method
		call.Callees = append(call.Callees, crashedTree(callee, scopes[:max(last, 0)], onPath))
	}
	return call
}
