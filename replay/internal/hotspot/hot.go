package hotspot

import (
	"cmp"
	"errors"
	"slices"

	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay"
)

// ErrNoMatch is wrapped by the error for a pattern that picks no profiled method.
var ErrNoMatch = errors.New("no match")

type noMatch struct{ error }

func (noMatch) Is(target error) bool { return target == ErrNoMatch }

// Hot is a method with how often it ran while the VM was counting.
type Hot struct {
	Method                 Method
	Invocations, Backedges int64
}

// Heat adds the interpreter's counts to those of profiled code.
func (m Method) Heat() Hot {
	hot, shift := Hot{Method: m}, m.VM.Constant("InvocationCounter::count_shift")
	for _, counters := range [...]layout.Object{m.Counters(), m.Profile().Object} {
		if !counters.IsNull() {
			hot.Invocations += int64(counters.Uint("_invocation_counter") >> shift)
			hot.Backedges += int64(counters.Uint("_backedge_counter") >> shift)
		}
	}
	return hot
}

// IsMature reports whether a method ran often enough for C2 to trust its
// profile: a set share of what it takes to be compiled.
func (h Hot) IsMature() bool {
	vm := h.Method.VM
	percent := vm.IntFlag("ProfileMaturityPercentage")
	reached := func(count int64, flag string) bool { return count*100 >= vm.IntFlag(flag)*percent }
	if reached(h.Invocations, "Tier4InvocationThreshold") || reached(h.Backedges, "Tier4BackEdgeThreshold") {
		return true
	}
	return reached(h.Invocations, "Tier4MinInvocationThreshold") && reached(h.total(), "Tier4CompileThreshold")
}

func (h Hot) total() int64 { return h.Invocations + h.Backedges }

// Profiled returns the methods that have a profile and match a pattern, hottest first. It needs no
// [layout.Try]. With an error for a class that could not be read, it still returns those of the others.
func (vm *VM) Profiled(pattern replay.Pattern) ([]Hot, error) {
	var found []Hot
	err := vm.eachProfiled(pattern.MatchesClass, func(m Method) {
		if pattern.Matches(m.Ref()) {
			found = append(found, m.Heat())
		}
	})
	if len(found) == 0 && err == nil {
		var all []replay.Method // only for suggestions, so some may be missing
		_ = vm.eachProfiled(func(string) bool { return true }, func(m Method) { all = append(all, m.Ref()) })
		return nil, noMatch{pattern.NoMatch(all)}
	}
	slices.SortStableFunc(found, func(a, b Hot) int { return cmp.Compare(b.total(), a.total()) })
	return found, err
}

func (vm *VM) eachProfiled(inClass func(name string) bool, visit func(Method)) error {
	const classes layout.Part = "classes"
	search := func(class Class) {
		if !inClass(class.Name()) {
			return
		}
		for _, m := range class.Methods() {
			if !m.Profile().IsNull() {
				visit(m)
			}
		}
	}
	var gaps layout.Gaps
	err := layout.Try(func() {
		for class := range vm.Classes() {
			gaps.Attempt(classes, func() { search(class) })
		}
	})
	return cmp.Or(err, gaps.Of(classes).Cause)
}
