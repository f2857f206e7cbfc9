package inlining

import (
	"fmt"
	"slices"
	"strings"
)

// A Comparison sets a replay's inline tree against the original's.
type Comparison struct {
	Original, Replayed int // counts of calls
	Shared             int // the calls that both have

	missing, extra []difference
	lastShared     int // in the replay's order
}

// A difference is a call that only one tree has. The calls inlined into it are not listed.
type difference struct {
	caller *Call // in the replay's tree
	call   *Call
}

// Compare compares two trees of one method.
func Compare(original, replayed *Call) *Comparison {
	c := &Comparison{Original: original.Count(), Replayed: replayed.Count()}
	c.walk(original, replayed, matcher{})
	return c
}

func (c *Comparison) walk(original, replayed *Call, m matcher) {
	c.lastShared = max(c.lastShared, replayed.order)
	partners := m.pairCallees(original, replayed)
	for i, call := range original.Callees {
		if partners[i] == nil {
			c.missing = append(c.missing, difference{caller: replayed, call: call})
		} else {
			c.Shared++
			c.walk(call, partners[i], m)
		}
	}
	for _, call := range replayed.Callees {
		if !slices.Contains(partners, call) {
			c.extra = append(c.extra, difference{caller: replayed, call: call})
		}
	}
}

// A matcher remembers how far apart two subtrees are, in calls that only one has.
type matcher map[[2]*Call]int

// pairCallees returns the replay's counterpart of each of the original's callees, or nil. A site may
// call two lambdas whose names are alike, so among those it takes the one with the nearest subtree.
func (m matcher) pairCallees(original, replayed *Call) []*Call {
	partners := make([]*Call, len(original.Callees))
	for i, call := range original.Callees {
		for _, other := range replayed.Callees {
			if other.BCI != call.BCI || !other.Method.Is(call.Method) || slices.Contains(partners[:i], other) {
				continue
			}
			if partners[i] == nil || m.distance(call, other) < m.distance(call, partners[i]) {
				partners[i] = other
			}
		}
	}
	return partners
}

func (m matcher) distance(original, replayed *Call) int {
	if known, ok := m[[2]*Call{original, replayed}]; ok {
		return known
	}
	apart := original.Count() + replayed.Count()
	for i, partner := range m.pairCallees(original, replayed) {
		if call := original.Callees[i]; partner != nil {
			apart += m.distance(call, partner) - (call.Count() + 1) - (partner.Count() + 1)
		}
	}
	m[[2]*Call{original, replayed}] = apart
	return apart
}

// Same reports whether the trees are equal.
func (c *Comparison) Same() bool { return c.missing == nil && c.extra == nil }

// Continues reports whether the original's tree is what the replay's had been at some moment.
// With onlyLate, that moment must be after the parser had finished.
func (c *Comparison) Continues(onlyLate bool) bool {
	return c.missing == nil && !slices.ContainsFunc(c.extra, func(d difference) bool {
		return d.call.order < c.lastShared || onlyLate && !d.call.late
	})
}

// A Divergence is the first call at which two trees part.
type Divergence struct {
	Call   string // such as "a.B::m at bci 12 calls a.C::n"
	Reason string
}

// FirstDivergence must not be asked of trees that are the same.
func (c *Comparison) FirstDivergence() Divergence {
	var first difference
	if c.extra != nil {
		first = slices.MinFunc(c.extra, func(a, b difference) int { return a.call.order - b.call.order })
	}
	// Inlining more can use up a budget, so that a later call goes missing, and the reverse.
	if c.missing == nil || c.extra != nil && first.call.order < c.missing[0].when() {
		return first.describe("the original did not inline it, and the replay did (" + first.call.reason + ")")
	}
	return c.missing[0].describe(c.missing[0].whyMissing())
}

// when returns the number, in the replay's order, that a missing call would have had.
func (d difference) when() int {
	before := d.caller
	for _, call := range d.caller.Callees {
		if call.BCI < d.call.BCI && !call.late {
			before = call
		}
	}
	if before == d.caller {
		return before.order + 1
	}
	return before.order + before.Count() + 1
}

func (d difference) describe(reason string) Divergence {
	call := fmt.Sprintf("%v at bci %d calls %v", d.caller.Method, d.call.BCI, d.call.Method)
	return Divergence{Call: call, Reason: reason}
}

// whyMissing goes by the last thing that the compiler said of the call, else of the code before it.
func (d difference) whyMissing() string {
	for _, call := range d.caller.Callees {
		if call.BCI == d.call.BCI && !call.Method.Is(d.call.Method) {
			return fmt.Sprintf("the replay inlined %v there instead, so it saw another receiver", call.Method)
		}
	}
	var trap *remark
	for _, r := range slices.Backward(d.caller.remarks) {
		switch {
		case r.kind == trapped && r.bci <= d.call.BCI && trapCause(r.text) != "" && (trap == nil || r.bci > trap.bci):
			trap = &r
		case r.bci != d.call.BCI || r.kind == trapped:
		case r.kind == intrinsic:
			return "this JVM has an intrinsic for it (" + r.text + ")"
		case r.kind == refused:
			return refusalCause(r)
		default:
			return fmt.Sprintf("the replay left it a call of %v, as it did not know the receiver", r.method)
		}
	}
	if trap != nil {
		return fmt.Sprintf("the replay never reached it; it left the path at bci %d, %s (%s)",
			trap.bci, trapCause(trap.text), trap.text)
	}
	return "the replay never reached it: a constant has another value, or the method's code differs"
}

func refusalCause(r remark) string {
	if strings.Contains(r.text, "not constant") {
		return "the method handle is no constant in the replay (" + r.text + ")"
	}
	return fmt.Sprintf("the compiler refused to inline %v (%s)", r.method, r.text)
}

// trapCause explains the traps that end a path for good. The others only guard it.
func trapCause(reason string) string {
	switch reason {
	case "unloaded":
		return "where a class is not loaded or a call is not linked"
	case "uninitialized":
		return "where a class is not initialised"
	case "unreached", "unstable_if":
		return "at a branch that the profile has as never taken"
	case "null_assert", "null_assert_or_unreached0":
		return "where the class of a value is not loaded"
	}
	return ""
}
