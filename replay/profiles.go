package replay

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/replay/replay/replay/mdo"
)

// Profiles yields the file's ciMethodData lines.
func (f *File) Profiles() iter.Seq[*MethodData] {
	return func(yield func(*MethodData) bool) {
		for _, line := range f.Lines {
			if d, ok := line.(*MethodData); ok && !yield(d) {
				return
			}
		}
	}
}

// ProfileLayout is what it takes to decode a file's profiles.
type ProfileLayout struct {
	// Shape is the likeliest shape of the records, and Alternatives the others that fit as well.
	Shape        mdo.Shape
	Alternatives []mdo.Shape
	// TrapReasons names the elements of [mdo.Counters.Traps]. Where the file's
	// possible releases disagree, a name has the form "a or b".
	TrapReasons []string

	releases Releases
}

// InferLayout works out the layout of the file's profiles, which it does not state.
func (f *File) InferLayout() ProfileLayout {
	// One compilation has hundreds of profiles. Of a file with more, some will do.
	const mostSamples, mostCells = 2000, 250_000
	profiles := slices.Collect(f.Profiles())
	var samples []mdo.Sample
	cells := 0
	for group := range slices.Chunk(profiles, len(profiles)/mostSamples+1) {
		d := group[0]
		sample := mdo.Sample{Cells: d.Cells, ClassCells: make([]int, len(d.Classes))}
		for i, c := range d.Classes {
			sample.ClassCells[i] = c.Index
		}
		samples = append(samples, sample)
		if cells += len(d.Cells); cells > mostCells {
			break
		}
	}
	shapes, _ := mdo.InferShapes(samples)

	releases := f.Releases()
	narrow := releases.Newest < 11
	otherHeader := func(s mdo.Shape) bool { return s.NarrowHeader != narrow }
	if likely := slices.DeleteFunc(slices.Clone(shapes), otherHeader); len(likely) > 0 {
		shapes = likely
	}
	// Both byte orders fit only where there are no records. Method rows are
	// experimental, and no rival to the default widths if those fit.
	first := shapes[0]
	shapes = slices.DeleteFunc(shapes, func(s mdo.Shape) bool {
		return s.BigEndian != first.BigEndian || first.TypeProfileWidth == 2 && first.MethodProfileWidth == 0 && s.MethodProfileWidth > 0
	})
	return ProfileLayout{Shape: shapes[0], Alternatives: shapes[1:], TrapReasons: releases.trapReasons(), releases: releases}
}

// Counters decodes the counters among a profile's orig bytes, if they can be found.
func (l ProfileLayout) Counters(d *MethodData) (counters mdo.Counters, ok bool) {
	const (
		lockName       = "MDO extra data lock"
		lockNameSize   = 64
		countersAtMost = 128
	)
	at, word := 0, l.Shape.WordSize
	switch name := bytes.Index(d.Orig, []byte(lockName)); {
	case name >= 0: // the whole header, in which the counters follow the lock
		if at, word = name+lockNameSize, 8; at%8 != 0 {
			word = 4
		}
	case len(d.Orig) > countersAtMost:
		return counters, false
	case l.releases.Newest < 16: // the creation mileage comes first
		at = 4
	}
	traps := (at + 3*4 + word - 1) / word * word
	var order binary.ByteOrder = binary.LittleEndian
	if l.Shape.BigEndian {
		order = binary.BigEndian
	}
	counters, err := mdo.ReadCounters(d.Orig, mdo.CountersLayout{Decompiles: at, Traps: traps, Reasons: min(len(l.TrapReasons), len(d.Orig)-traps)}, order)
	return counters, err == nil
}

// TrapReasons lists a release's reasons for a trap, by their number.
func TrapReasons(release int) []string {
	const never = math.MaxInt
	var names []string
	for _, run := range [...]struct {
		names        string
		since, until int
	}{
		{"none null_check null_assert range_check class_check array_check intrinsic bimorphic", 8, never},
		{"profile_predicate", 9, never},
		{"auto_vectorization_check", 25, never},
		{"unloaded uninitialized", 8, never},
		{"initialized", 13, never},
		{"unreached unhandled constraint div0_check age predicate loop_limit_check speculate_class_check", 8, never},
		{"speculate_null_check speculate_null_assert", 9, never},
		{"rtm_state_change", 8, 24},
		{"unstable_if", 8, never},
		{"unstable_fused_if", 9, never},
		{"receiver_constraint", 16, never},
		{"aliasing transfer_to_interpreter not_compiled_exception_handler unresolved jsr_mismatch", 9, never},
	} {
		if run.since <= release && release < run.until {
			names = append(names, strings.Fields(run.names)...)
		}
	}
	return names
}

func (r Releases) trapReasons() []string {
	var choices [][]string
	for release := r.Oldest; release <= r.Newest; release++ {
		for i, name := range TrapReasons(release) {
			if i == len(choices) {
				choices = append(choices, nil)
			}
			if !slices.Contains(choices[i], name) {
				choices[i] = append(choices[i], name)
			}
		}
	}
	names := make([]string, len(choices))
	for i := range names {
		names[i] = strings.Join(choices[i], " or ")
	}
	return names
}

// dangling returns the cells that point into the dead VM although no list names
// them. A replaying JVM would follow those pointers as they are. It is damage if
// the records do not fit the cells, or a list names a cell that holds no pointer.
func (d *MethodData) dangling(shape mdo.Shape) (cells []int, damage error) {
	listed := make([]bool, len(d.Cells))
	for _, c := range d.Classes {
		listed[c.Index] = true
	}
	for _, m := range d.Methods {
		listed[m.Index] = true
	}
	for record, err := range mdo.Records(d.Cells, shape) {
		if err != nil {
			return nil, err
		}
		if record.Tag == mdo.Free || record.Tag == mdo.Branch {
			continue // most records, and none holds a pointer
		}
		for _, index := range append(record.ClassCells(), record.MethodCells()...) {
			if !listed[index] {
				cells = append(cells, index)
			}
			listed[index] = false
		}
	}
	for index, stray := range listed {
		if stray && mdo.Pointer(d.Cells[index]) != 0 { // people blank out addresses, which does no harm
			return nil, fmt.Errorf("a list names cell %d, which is no place for a pointer", index)
		}
	}
	return cells, nil
}

func (d *MethodData) forgetDangling(shape mdo.Shape) {
	cells, _ := d.dangling(shape) // a damaged profile has no cell that is known to be a pointer
	for _, index := range cells {
		d.forget(index)
	}
	cells, _ = d.dangling(shape) // receivers, whose cells have no flags to keep
	for _, index := range cells {
		d.Cells[index] = 0
	}
}

// forget clears the pointer in a cell, and keeps the flags that share it.
func (d *MethodData) forget(index int) { d.Cells[index] ^= mdo.Pointer(d.Cells[index]) }
