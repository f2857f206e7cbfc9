package mdo

import (
	"cmp"
	"math"
	"slices"
)

// Sample is a profile whose shape is not known.
type Sample struct {
	Cells []uint64
	// ClassCells are the indices of cells that are known to hold a class.
	ClassCells []int
}

// HotSpot's default for TypeProfileWidth and BciProfileWidth, and the largest
// width that is tried: the limit of the former.
const (
	defaultWidth = 2
	widestTried  = 8
)

// InferShapes returns the shapes under which the most samples are sound, and
// the number of samples that are still damaged under them. A sound sample is a
// whole number of records, with every jump leading to a record and every known
// class in a cell that can hold one.
//
// There is at least one shape, and the closest to HotSpot's defaults is first.
// A width that no record depends on is left at its default, not varied.
func InferShapes(samples []Sample) (shapes []Shape, damaged int) {
	s := search{samples: samples, fewestDamaged: math.MaxInt}
	for _, bigEndian := range []bool{false, true} {
		for _, wordSize := range []int{8, 4} {
			for _, narrow := range []bool{false, true} {
				s.varyReceivers(Shape{WordSize: wordSize, NarrowHeader: narrow, BigEndian: bigEndian})
			}
		}
	}
	slices.SortStableFunc(s.best, func(a, b Shape) int { return cmp.Compare(a.oddness(), b.oddness()) })
	return s.best, s.fewestDamaged
}

// oddness ranks a shape by how rarely a VM is run that way.
func (s *Shape) oddness() int {
	n := 0
	if s.TypeProfileWidth != defaultWidth {
		n += 2
	}
	if s.MethodProfileWidth != 0 {
		n += 3
	}
	return n
}

type tagSet uint16

func (s tagSet) has(tags ...Tag) bool {
	return slices.ContainsFunc(tags, func(t Tag) bool { return s&(1<<t) != 0 })
}

type search struct {
	samples       []Sample
	best          []Shape
	fewestDamaged int
	roles         []cellRole // scratch, one for each cell of a sample
	targets       []int      // scratch
}

type cellRole uint8

const (
	recordStart cellRole = 1 + iota
	classHolder
)

// widths lists the widths to try, the usual one first.
func widths(usual int) []int {
	list := []int{usual}
	for width := range widestTried + 1 {
		if width != usual {
			list = append(list, width)
		}
	}
	return list
}

// Each vary method tries the values of one parameter, and stops after the first
// if the walk met no record whose size depends on it.

func (s *search) varyReceivers(shape Shape) {
	for _, shape.TypeProfileWidth = range widths(defaultWidth) {
		for _, shape.NonProfiledCount = range []bool{false, true} {
			if !s.varyMethods(shape).has(ReceiverTypes, VirtualCall, VirtualCallTypes) {
				return
			}
		}
	}
}

func (s *search) varyMethods(shape Shape) (met tagSet) {
	for _, shape.MethodProfileWidth = range widths(0) {
		met |= s.varyRets(shape)
		// Only the builds that have the extra counter have method rows.
		if !shape.NonProfiledCount || !met.has(VirtualCall, VirtualCallTypes) {
			break
		}
	}
	return met
}

func (s *search) varyRets(shape Shape) (met tagSet) {
	for _, shape.BciProfileWidth = range widths(defaultWidth) {
		met |= s.try(shape)
		if !met.has(Ret) {
			break
		}
	}
	return met
}

func (s *search) try(shape Shape) (met tagSet) {
	damaged := 0
	for _, sample := range s.samples {
		if !s.fits(sample, shape, &met) {
			damaged++
			if damaged > s.fewestDamaged {
				return met
			}
		}
	}
	if damaged < s.fewestDamaged {
		s.fewestDamaged, s.best = damaged, s.best[:0]
	}
	s.best = append(s.best, shape)
	return met
}

func (s *search) fits(sample Sample, shape Shape, met *tagSet) bool {
	cells := sample.Cells
	s.roles = append(s.roles[:0], make([]cellRole, len(cells)+1)...)
	s.roles[len(cells)] = recordStart
	s.targets = s.targets[:0]
	w := walker{cells: cells, shape: &shape, lastBCI: -1}
	for w.index < len(cells) {
		cause, r := w.next(), &w.record
		*met |= 1 << r.Tag
		if cause != "" || !s.note(r) {
			return false
		}
		w.index += r.Size
	}
	return s.allHaveRole(s.targets, recordStart) && s.allHaveRole(sample.ClassCells, classHolder)
}

// note marks what the record's cells are, and reports whether they are plausible.
func (s *search) note(r *Record) bool {
	shape := r.shape
	if shape.NarrowHeader && shape.headerWord(r.cells[0]) > math.MaxUint32 || !shape.NarrowHeader && r.Flags > 0xf {
		return false
	}
	if shape.WordSize == 4 && slices.Max(r.cells) > math.MaxUint32 {
		return false
	}
	s.roles[r.Index] = recordStart
	body, index := r.body()
	if r.hasReceivers() {
		for i := shape.receiverRows(); i < shape.methodRows(); i += 2 {
			s.roles[index+i] = classHolder
		}
	}
	if r.hasValueTypes() {
		for _, cell := range r.ClassCells() {
			s.roles[cell] = classHolder
		}
	}
	if r.Tag == Jump || r.Tag == Branch {
		bytes := int(int32(body[1]))
		s.targets = append(s.targets, r.Index+bytes/shape.WordSize)
		return bytes%shape.WordSize == 0
	}
	return true
}

func (s *search) allHaveRole(indices []int, role cellRole) bool {
	return !slices.ContainsFunc(indices, func(i int) bool { return i < 0 || i >= len(s.roles) || s.roles[i] != role })
}
