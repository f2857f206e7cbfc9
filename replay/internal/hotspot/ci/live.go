package ci

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/hotspot"
)

// ErrNoMatch is wrapped by the error for a pattern that picks no profiled method.
var ErrNoMatch = errors.New("no match")

type noMatch struct{ error }

func (noMatch) Is(target error) bool { return target == ErrNoMatch }

// Hot is a method with how often it ran while the VM was counting.
type Hot struct {
	Method                 hotspot.Method
	Invocations, Backedges int64
}

// Profiled returns the methods that have a profile and match a pattern, hottest
// first. With an error for a class that could not be read, it still returns those of the others.
func Profiled(vm *hotspot.VM, pattern replay.Pattern) ([]Hot, error) {
	var found []Hot
	err := eachProfiled(vm, pattern.MatchesClass, func(m hotspot.Method) {
		if pattern.Matches(m.Ref()) {
			found = append(found, HeatOf(m))
		}
	})
	if len(found) == 0 && err == nil {
		var all []replay.Method // only for suggestions, so some may be missing
		_ = eachProfiled(vm, func(string) bool { return true }, func(m hotspot.Method) { all = append(all, m.Ref()) })
		return nil, noMatch{pattern.NoMatch(all)}
	}
	slices.SortStableFunc(found, func(a, b Hot) int { return cmp.Compare(b.Invocations+b.Backedges, a.Invocations+a.Backedges) })
	return found, err
}

func eachProfiled(vm *hotspot.VM, inClass func(name string) bool, visit func(hotspot.Method)) (damage error) {
	search := func(class hotspot.Class) {
		if !inClass(class.Name()) {
			return
		}
		for _, m := range class.Methods() {
			if !m.Profile().IsNull() {
				visit(m)
			}
		}
	}
	err := layout.Try(func() {
		for class := range vm.Classes() {
			damage = cmp.Or(damage, layout.Try(func() { search(class) }))
		}
	})
	return cmp.Or(err, damage)
}

// HeatOf adds the interpreter's counts to those of profiled code. Call it inside [layout.Try].
func HeatOf(m hotspot.Method) Hot {
	hot, shift := Hot{Method: m}, m.VM.Constant("InvocationCounter::count_shift")
	for _, counters := range [...]layout.Object{m.Counters(), m.Profile()} {
		if !counters.IsNull() {
			hot.Invocations += int64(counters.Uint("_invocation_counter") >> shift)
			hot.Backedges += int64(counters.Uint("_backedge_counter") >> shift)
		}
	}
	return hot
}

func (b *builder) liveMethod(m hotspot.Method) {
	profiled := false
	b.attempt(methodPart, func() {
		line := b.methodState(m)
		if line == nil {
			return
		}
		line.InterpreterInvocations, line.InstructionsSize = int32(min(max(HeatOf(m).Invocations, 1), math.MaxInt32)), -1
		if counters := m.Counters(); !counters.IsNull() {
			line.InterpreterThrowouts = int32(counters.Uint("_interpreter_throwout_count"))
		}
		profiled = !m.Profile().IsNull()
		b.add(line)
	})
	if profiled {
		b.attempt(profilePart, func() {
			line := b.liveCells(m)
			b.resolveLiveCells(line)
			b.add(line)
		})
	}
}

// liveCells returns a method's profile as a compiler would copy it now, but for its lists.
func (b *builder) liveCells(m hotspot.Method) *replay.MethodData {
	live, hot := m.Profile(), HeatOf(m)
	if live.Pointer("_method") != m.Address {
		m.Reject("_method_data", "it is the profile of another method")
	}
	line := &replay.MethodData{Method: b.methodRef(m), State: immature}
	if b.isMature(hot) {
		line.State = mature
	}
	// The count is what the compiler divides those of the call sites by.
	count, _ := b.invocationsOf(live)
	if count == 0 || b.vm.Constant("replay::version") == 0 {
		count = hot.Invocations
	}
	line.Count = int32(min(max(count, 1), math.MaxInt32))

	header := live.Address
	if b.vm.Has("MethodData::CompilerCounters") {
		header = live.AddressOf("_compiler_counters")
	}
	line.Orig = bytes.Clone(b.vm.Bytes(header, b.origSize()))

	start, size := live.AddressOf("_data[0]"), live.Count("_data_size", MaxProfileSize)
	if b.File.Dialect.MethodList {
		size = live.Count("_size", MaxProfileSize) - int(start-live.Address)
	}
	line.Cells = b.vm.Words(start, size/b.vm.Image.PointerSize)
	return line
}

// invocationsOf returns how often a live profile saw its method entered.
func (b *builder) invocationsOf(live layout.Object) (count int64, overflowed bool) {
	raw, shift := live.Uint("_invocation_counter"), b.vm.Constant("InvocationCounter::count_shift")
	count, overflowed = int64(raw>>shift), raw>>(shift-1)&1 != 0
	if start := live.Int("_invocation_counter_start"); !overflowed && (start < 0 || start/2 > count) {
		live.Reject("_invocation_counter", "it is far below where it started") // racing threads can set it back a little
	}
	return count, overflowed
}

// resolveLiveCells lists the cells of a live profile, which point to the VM's own objects.
func (b *builder) resolveLiveCells(line *replay.MethodData) {
	b.resolveCells(line, b.vm.ClassAt, func(at core.Address) replay.Method { return b.methodRef(b.vm.MethodAt(at)) })
}

// isMature reports whether a method ran often enough for C2 to trust its
// profile: a set share of what it takes to be compiled.
func (b *builder) isMature(hot Hot) bool {
	percent := b.vm.IntFlag("ProfileMaturityPercentage")
	reached := func(count int64, flag string) bool { return count*100 >= b.vm.IntFlag(flag)*percent }
	return reached(hot.Invocations, "Tier4InvocationThreshold") || reached(hot.Backedges, "Tier4BackEdgeThreshold") ||
		reached(hot.Invocations, "Tier4MinInvocationThreshold") && reached(hot.Invocations+hot.Backedges, "Tier4CompileThreshold")
}
