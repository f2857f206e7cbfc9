package ci

import (
	"cmp"
	"slices"

	"github.com/replay/replay/core"
	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/hotspot/codecache"
	"github.com/replay/replay/replay/internal/java/classfile"
	"github.com/replay/replay/replay/mdo"
)

// A replaying C2 inlines exactly the calls that the file lists. Where no record
// of its decisions is left, this file makes them by its main rules: small
// methods that were called, and larger ones that were called often.

type inlineLimits struct {
	trivial, cold, hot int // bytes of bytecode
	depth              int
}

// totalInlineLimit is the bytecode that one compilation takes in at most.
const totalInlineLimit = 8000

func inlineLimitsOf(vm *hotspot.VM) inlineLimits {
	if !vm.BoolFlag("Inline") {
		return inlineLimits{}
	}
	return inlineLimits{
		trivial: int(vm.IntFlag("MaxTrivialSize")), cold: int(vm.IntFlag("MaxInlineSize")),
		hot: int(vm.IntFlag("FreqInlineSize")), depth: int(vm.IntFlag("MaxInlineLevel")),
	}
}

// call is a call instruction, and the methods that it could be bound to.
type call struct {
	bci     int
	count   int64 // -1 if the caller has no profile
	targets []hotspot.Method
}

// callProfile is a method's live profile by bci.
type callProfile struct {
	cells   []uint64
	records map[int]mdo.Record
}

func (p *plan) callProfile(m hotspot.Method) callProfile {
	if m.Profile().IsNull() {
		return callProfile{}
	}
	profile := callProfile{p.liveCells(m).Cells, map[int]mdo.Record{}}
	for record, err := range mdo.Records(profile.cells, p.profileShape()) {
		if err == nil && record.Area == mdo.BytecodeArea {
			profile.records[record.BCI] = record
		}
	}
	return profile
}

func (p *plan) callAt(
	in classfile.Instruction, class hotspot.Class, ref classfile.Reference, profile callProfile,
) call {
	c := call{bci: in.BCI, count: -1}
	declared := class.FindMethod(ref.Name, ref.Descriptor)
	if declared.IsNull() {
		return c
	}
	p.noteMethod(declared)
	var receivers mdo.Distribution
	if record, ok := profile.records[in.BCI]; ok {
		count, _ := record.ExecutionCount()
		c.count, receivers = int64(count), record.TypeProfile()
	}
	virtual := in.Opcode == classfile.InvokeVirtual || in.Opcode == classfile.InvokeInterface
	if !virtual || declared.Access()&(classfile.Private|classfile.Final) != 0 || len(receivers.Rows) == 0 {
		c.targets = []hotspot.Method{declared}
		return c
	}
	const mostReceivers, majority = 2, 0.9
	for _, row := range receivers.Rows {
		target := p.vm.ClassAt(core.Address(profile.cells[row.Cell])).FindMethod(ref.Name, ref.Descriptor)
		if target.IsNull() {
			continue
		}
		p.noteMethod(target)
		likely := receivers.NotRecorded == 0 && len(receivers.Rows) <= mostReceivers || row.Probability >= majority
		if (likely || target == declared) && !slices.Contains(c.targets, target) {
			c.targets = append(c.targets, target)
		}
	}
	return c
}

// inline adds a method to the tree, and below it the recorded and the likely callees.
func (p *plan) inline(node *codecache.Inlined, bci int, callers []hotspot.Method) {
	p.tree = append(p.tree, replay.InlineNode{Depth: len(callers), BCI: bci, Method: p.methodRef(node.Method)})
	p.inlinedSize += node.Method.CodeSize()
	callers = append(callers, node.Method)
	body, callees := &body{}, slices.Clone(node.Callees)
	p.attempt(methodPart, func() { body = p.bodyOf(node.Method) })
	guessed := map[*codecache.Inlined]call{}
	for _, c := range body.calls {
		for _, target := range c.targets {
			recorded := slices.ContainsFunc(node.Callees, func(n *codecache.Inlined) bool {
				return n.BCI == c.bci && n.Method == target
			})
			// Compiled code that stops at a call really makes it, unless the callee is too small to be worth one.
			if !recorded && (!node.Stops[c.bci] || target.CodeSize() <= p.limits.trivial) {
				callee := &codecache.Inlined{Method: target, BCI: c.bci}
				callees = append(callees, callee)
				guessed[callee] = c
			}
		}
	}
	slices.SortStableFunc(callees, func(a, b *codecache.Inlined) int { return cmp.Compare(a.BCI, b.BCI) })
	for _, callee := range callees {
		c, isGuess := guessed[callee]
		if !isGuess || p.wouldInline(callee.Method, c.count, body.invocations, callers) {
			p.inline(callee, callee.BCI, callers)
		}
	}
}

func (p *plan) wouldInline(target hotspot.Method, count, callerInvocations int64, callers []hotspot.Method) bool {
	const hotShare = 4 // a call is hot if it is made on one invocation in so many
	size, limit := target.CodeSize(), p.limits.cold
	switch {
	case count == 0:
		limit = p.limits.trivial
	case count*hotShare >= callerInvocations:
		limit = p.limits.hot
	}
	return size > 0 && size <= limit && len(callers) <= p.limits.depth && p.inlinedSize+size <= totalInlineLimit &&
		target.Holder().IsLinked() && !slices.Contains(callers, target)
}
