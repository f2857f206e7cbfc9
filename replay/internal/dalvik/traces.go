package dalvik

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/replay/replay/core"
)

// An Origin says where the JIT keeps a description.
type Origin string

// The origins, in the order of a listing.
const (
	Queued Origin = "queued"
	// LastDequeued is the order that the compiler took last. The VM frees its description when
	// that compilation ends, and keeps no sign of whether it has.
	LastDequeued Origin = "last-dequeued"
	Compiled     Origin = "compiled"
)

// A Trace is a description, and what the JIT knows about it.
type Trace struct {
	Description
	Origin        Origin       // empty if the JIT does not know the description
	Code, CodeEnd core.Address // of a compiled trace
	Count         *uint32      // how often it ran, if that was kept
	Crashed       bool         // its code holds the crashing pc

	pc, limit core.Address // the bytecode that it must start at, and where it must end; or 0
}

// A JIT is the trace descriptions in an image. It is usable while the image is open.
type JIT struct {
	Version Version
	Address core.Address // of gDvmJit
	CrashPC core.Address // 0 if the image has no threads
	// Freed is the address of the last dequeued description if that has been overwritten, or 0.
	Freed core.Address
	// Problems say what is missing from the list. Each trace has its own besides.
	Problems []error

	build  *build
	traces []Trace // whose descriptions are not read yet
}

// Find locates the JIT's state, by symbol or else by a scan, and lists its traces.
func Find(image *core.Image, opts Options) (*JIT, error) {
	builds, err := builds(image, opts)
	if err != nil {
		return nil, err
	}
	j, err := find(builds)
	if errors.Is(err, ErrNotFound) && opts.Version != "" {
		err = fmt.Errorf("%w\nOnly the layout of %s was tried; without --vm-version, all are", err, opts.Version)
	}
	return j, err
}

func find(builds []*build) (*JIT, error) {
	g, version, err := search(builds)
	if err != nil {
		return nil, err
	}
	j := &JIT{Version: version, Address: g.object.Address, build: g.build}
	if threads := g.Image.Threads; len(threads) > 0 {
		j.CrashPC = threads[0].PC
	}
	attempt(&j.Problems, "the compiler's queue", func() { j.listQueue(g) })
	waiting := len(j.traces)
	attempt(&j.Problems, "the table of compiled traces", func() {
		for e := range g.entries() {
			j.traces = append(j.traces, j.compiled(g, e))
		}
	})
	slices.SortFunc(j.traces[waiting:], func(a, b Trace) int {
		return cmp.Or(cmp.Compare(b.runs(), a.runs()), cmp.Compare(a.Code, b.Code))
	})
	return j, nil
}

func (t *Trace) runs() uint32 {
	if t.Count == nil {
		return 0
	}
	return *t.Count
}

func (j *JIT) listQueue(g globals) {
	for n := range g.queueLength() {
		switch o := g.order(n); {
		case o.isTrace():
			j.traces = append(j.traces, Trace{Description: Description{Address: o.info}, Origin: Queued, pc: o.pc})
		case o.kind == noOrder || o.kind > profileModeOrder:
			j.Problems = append(j.Problems,
				fmt.Errorf("slot %d of the compiler's queue should hold an order, but its kind is %d", o.slot, o.kind))
		}
	}
	o, ok := g.lastDequeued()
	if !ok {
		return
	}
	// The slot no longer tells the kind. One with no pc may have held a mode, not a pointer.
	switch {
	case g.leadsTo(o.info, o.pc) || o.pc != 0 && lost(g.Image, o.info):
		j.traces = append(j.traces, Trace{Description: Description{Address: o.info}, Origin: LastDequeued, pc: o.pc})
	case o.pc != 0:
		j.Freed = o.info
	}
}

// lost reports whether the dump, or the one that it was packed from, lacks an address.
func lost(image *core.Image, at core.Address) bool {
	_, err := image.Peek(at, wordSize)
	fault, ok := errors.AsType[*core.Fault](err)
	return ok && fault.Reason != core.NotKept
}

func (j *JIT) compiled(g globals, e entry) Trace {
	t := Trace{Origin: Compiled, Code: e.code, pc: e.pc}
	if !attempt(&t.Problems, "its compiled code", func() { t.CodeEnd, t.Address = g.tail(e) }) {
		return t
	}
	t.Crashed = t.Code <= j.CrashPC && j.CrashPC < t.CodeEnd
	if end := g.cacheEnd(); t.Address < end {
		t.limit = end
	}
	attempt(&t.Problems, "its execution count", func() {
		if runs, known := g.count(e); known {
			t.Count = &runs
		}
	})
	return t
}

// Len returns the number of traces.
func (j *JIT) Len() int { return len(j.traces) }

// Traces yields the waiting traces in the queue's order, then the one dequeued last, then the
// compiled ones, hottest first.
func (j *JIT) Traces() iter.Seq[Trace] {
	return func(yield func(Trace) bool) {
		for _, t := range j.traces {
			if !yield(j.build.complete(t)) {
				return
			}
		}
	}
}

// complete reads a trace's description.
func (b *build) complete(t Trace) Trace {
	if t.Origin == Compiled && t.Address == 0 {
		return t
	}
	earlier := t.Problems
	t.Description = b.describe(t.Address, t.limit)
	t.Problems = slices.Concat(earlier, t.Problems)
	if t.pc != 0 && t.Method.bytecode != 0 && t.head() != t.pc {
		t.Problems = append(t.Problems,
			fmt.Errorf("it starts at %v, but the JIT has it down for the bytecode at %v", t.head(), t.pc))
	}
	return t
}

// At reads the description at an address. It needs no JIT state, but takes the version and what
// is known of the trace from there if it can.
func At(image *core.Image, at core.Address, opts Options) (Trace, Version, error) {
	builds, err := builds(image, opts)
	if err != nil {
		return Trace{}, Version{}, err
	}
	j, err := find(builds)
	if errors.Is(err, ErrNotFound) || errors.Is(err, errAmbiguous) {
		j = &JIT{Version: Version{builds[0].releases, opts.Version == ""}, build: builds[0]}
	} else if err != nil {
		return Trace{}, Version{}, err
	}
	t := Trace{Description: Description{Address: at}}
	if known := slices.IndexFunc(j.traces, func(t Trace) bool { return t.Address == at }); known >= 0 {
		t = j.traces[known]
	} else if !image.Mapped(at) {
		t.Problems = []error{fmt.Errorf("the process had no memory at %v", at)}
		return t, j.Version, nil
	}
	return j.build.complete(t), j.Version, nil
}
