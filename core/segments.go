package core

import (
	"cmp"
	"debug/elf"
	"fmt"
	"math"
	"slices"
)

// Limits, far above any real dump. docs/limits.md lists them.
const (
	maxSegments  = 1 << 22
	maxNoteBytes = 1 << 30
)

// A Segment is a range of the process's memory that the dump describes.
type Segment struct {
	Start, End Address
	Flags      elf.ProgFlag // PF_R, PF_W and PF_X
	Present    int64        // how many bytes from Start the dump itself holds
}

type segment struct {
	Segment
	data    []byte // the present bytes, if the file is addressable as a whole
	offset  int64  // in the file
	written int64  // how many bytes the writer meant to put there
}

// Segments returns the segments in address order. In a packed core, each is
// one run of the bytes that were kept.
func (im *Image) Segments() []Segment {
	all := make([]Segment, len(im.segments))
	for i, s := range im.segments {
		all[i] = s.Segment
	}
	return all
}

// parse reads the headers and the notes.
func (im *Image) parse() error {
	start, err := im.contents.view(0, int(min(im.contents.size(), sniffSize)))
	if err != nil {
		return err
	}
	h, err := parseCoreHeader(start)
	if err != nil {
		return err
	}
	im.Machine, im.PointerSize, im.ByteOrder = h.machine, h.wordSize, h.order
	im.OS, im.Arch = Linux, archOf(h.machine, h.wordSize, h.order)
	count, err := im.programCount(h)
	if err != nil {
		return err
	}
	var notes []program
	im.segments = make([]segment, 0, count)
	for i := range count {
		b, err := im.contents.view(int64(h.programOffset)+int64(i*h.programSize()), h.programSize())
		if err != nil {
			return err
		}
		switch p := h.program(b); p.kind {
		case elf.PT_LOAD:
			im.addSegment(p)
		case elf.PT_NOTE:
			notes = append(notes, p)
		}
	}
	if err := im.parseNoteSegments(notes); err != nil {
		return err
	}
	if len(im.segments) == 0 && !im.packed {
		return damaged("no memory segments")
	}
	im.segments = disjoint(im.segments)
	return nil
}

// programCount returns the number of program headers, all of which are in the file.
func (im *Image) programCount(h header) (int, error) {
	count := uint64(h.programCount)
	if count == extendedCount {
		count = im.extendedProgramCount(h)
	}
	if count > maxSegments {
		return 0, fmt.Errorf("the dump claims %d segments and the limit is %d; its headers are probably damaged", count, maxSegments)
	}
	if size := count * uint64(h.programSize()); im.held(h.programOffset, size) < size {
		return 0, errHeaderCut
	}
	return int(count), nil
}

func (im *Image) extendedProgramCount(h header) uint64 {
	if b := im.heldBytes(h.sectionOffset, uint64(h.sectionSize())); h.sectionOffset != 0 && len(b) == h.sectionSize() {
		return uint64(h.order.Uint32(b[h.sectionInfoOffset():]))
	}
	// The kernel writes that section header last, so a cut dump lacks it. The
	// program headers then reach up to the first contents that one points at.
	count, end := uint64(0), uint64(math.MaxUint64)
	for step := uint64(h.programSize()); count <= maxSegments && h.programOffset+(count+1)*step <= end; count++ {
		b := im.heldBytes(h.programOffset+count*step, step)
		if len(b) < h.programSize() {
			return count + 1
		}
		if p := h.program(b); p.fileSize > 0 {
			end = min(end, p.offset)
		}
	}
	return count
}

// held returns how many of the n bytes at offset lie inside the file.
func (im *Image) held(offset, n uint64) uint64 {
	size := uint64(im.contents.size())
	return min(n, size-min(size, offset))
}

// heldBytes returns as much of a range of the file as there is.
func (im *Image) heldBytes(offset, n uint64) []byte {
	if n = im.held(offset, n); n == 0 {
		return nil
	}
	b, _ := im.contents.view(int64(offset), int(n)) // unreadable is as good as cut off
	return b
}

func (im *Image) noteEnd(p program) {
	if end := p.offset + p.fileSize; p.fileSize > 0 && end <= math.MaxInt64 {
		im.missing = max(im.missing, int64(end)-im.contents.size())
	}
}

func (im *Image) addSegment(p program) {
	end := p.address + Address(p.size)
	if end <= p.address || p.size > math.MaxInt64 {
		return
	}
	p.fileSize = min(p.fileSize, p.size)
	im.noteEnd(p)
	present := im.held(p.offset, p.fileSize)
	s := segment{
		Segment: Segment{Start: p.address, End: end, Flags: p.flags, Present: int64(present)},
		offset:  int64(p.offset),
		written: int64(p.fileSize),
	}
	s.data, _ = slice(im.contents.whole(), p.offset, present)
	im.segments = append(im.segments, s)
}

// disjoint sorts segments and ends each where the next begins. Only damaged
// headers overlap.
func disjoint(segments []segment) []segment {
	byStart := func(a, b segment) int { return cmp.Compare(a.Start, b.Start) }
	if !slices.IsSortedFunc(segments, byStart) {
		slices.SortStableFunc(segments, byStart)
	}
	for i := range len(segments) - 1 {
		if s, next := &segments[i], segments[i+1].Start; s.End > next {
			size := int64(next - s.Start)
			s.End, s.Present, s.written = next, min(s.Present, size), min(s.written, size)
			s.data = s.data[:min(int64(len(s.data)), size)]
		}
	}
	return segments
}

// firstCut returns the lowest address that was cut off, or 0 if only notes were.
func (im *Image) firstCut() Address {
	for _, s := range im.segments {
		if s.Present < s.written {
			return s.Start.Add(s.Present)
		}
	}
	return 0
}

// segmentIndex returns the last segment that starts at or below a, or -1.
func (im *Image) segmentIndex(a Address) int {
	low, high := 0, len(im.segments)
	for low < high {
		if mid := (low + high) / 2; im.segments[mid].Start <= a {
			low = mid + 1
		} else {
			high = mid
		}
	}
	return low - 1
}

// segmentAt returns the segment that contains a, or nil.
func (im *Image) segmentAt(a Address) *segment {
	if i := im.segmentIndex(a); i >= 0 && a < im.segments[i].End {
		return &im.segments[i]
	}
	return nil
}
