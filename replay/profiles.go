package replay

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"iter"
	"slices"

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
		cells += len(d.Cells)
		if cells > mostCells {
			break
		}
	}
	shapes, _ := mdo.InferShapes(samples)

	releases := f.Releases()
	narrow := releases.all(narrowHeader)
	otherHeader := func(s mdo.Shape) bool { return s.NarrowHeader != narrow }
	if likely := slices.DeleteFunc(slices.Clone(shapes), otherHeader); len(likely) > 0 {
		shapes = likely
	}
	// Both byte orders fit only where there are no records. Method rows are
	// experimental, and no rival to the default widths if those fit.
	first := shapes[0]
	shapes = slices.DeleteFunc(shapes, func(s mdo.Shape) bool {
		rival := first.TypeProfileWidth == 2 && first.MethodProfileWidth == 0 && s.MethodProfileWidth > 0
		return s.BigEndian != first.BigEndian || rival
	})
	return ProfileLayout{
		Shape: shapes[0], Alternatives: shapes[1:], TrapReasons: releases.trapReasons(), releases: releases,
	}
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
		const shortestLongLock = 64 // before its name, on a 64-bit VM
		word = 8
		if name < shortestLongLock {
			word = 4
		}
		at = (name + lockNameSize + word - 1) / word * word
	case len(d.Orig) > countersAtMost:
		return counters, false
	case l.releases.all(creationMileage):
		at = 4
	}
	traps := (at + 3*4 + word - 1) / word * word
	var order binary.ByteOrder = binary.LittleEndian
	if l.Shape.BigEndian {
		order = binary.BigEndian
	}
	reasons := min(len(l.TrapReasons), len(d.Orig)-traps)
	where := mdo.CountersLayout{Decompiles: at, Traps: traps, Reasons: reasons}
	counters, err := mdo.ReadCounters(d.Orig, where, order)
	return counters, err == nil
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
