package minidump

import (
	"cmp"
	"debug/elf"
	"slices"

	"github.com/replay/replay/core/internal/source"
)

// unknownAccess is for memory whose protection the dump does not give. It counts as writable,
// so that it is never taken from a file.
const unknownAccess = elf.PF_R | elf.PF_W

func (p *parser) memory() error {
	_, full := p.streams[memory64ListStream]
	read := p.fullMemory
	if !full {
		read = p.selectedMemory
	}
	held, err := read()
	if err != nil {
		return err
	}
	regions, err := p.regions()
	if err != nil {
		return err
	}
	p.process.Partial = !full
	p.process.Memory = source.NewSpace(p.contents, overlay(disjoint(held), disjoint(regions)))
	return nil
}

func addHeld(segments []source.Segment, start uint64, l location) []source.Segment {
	if s, ok := source.NewSegment(source.Address(start), l.size, unknownAccess, l.offset, l.size); ok {
		return append(segments, s)
	}
	return segments
}

// fullMemory reads the list of a dump with all memory. The ranges' bytes follow one another in the file.
func (p *parser) fullMemory() ([]source.Segment, error) {
	const headSize, entrySize, maxFileSize = 16, 16, 1 << 62
	head := p.stream(memory64ListStream, headSize)
	if head == nil {
		return nil, errCut
	}
	ranges, err := p.entries(memory64ListStream, headSize, head.u64(0), entrySize)
	segments, offset := make([]source.Segment, 0, len(ranges)), head.u64(8)
	for _, r := range ranges {
		size := r.u64(8)
		if offset > maxFileSize || size > maxFileSize {
			return nil, damaged("a range of memory has an impossible size")
		}
		segments = addHeld(segments, r.u64(0), location{offset: offset, size: size})
		offset += size
	}
	return segments, err
}

// selectedMemory reads the ranges of a small dump: the stacks, and whatever else its writer chose.
func (p *parser) selectedMemory() (segments []source.Segment, err error) {
	const entrySize = 16
	ranges, err := p.list(memoryListStream, entrySize)
	if err != nil {
		return nil, err
	}
	threads, err := p.list(threadListStream, threadSize)
	for _, t := range threads {
		ranges = append(ranges, t[threadStackAt:])
	}
	for _, r := range ranges {
		if l := r.location(8); l.offset != 0 {
			segments = addHeld(segments, r.u64(0), l)
		}
	}
	return segments, err
}

// regions reads what VirtualQuery said of the address space, if the dump has that.
func (p *parser) regions() ([]source.Segment, error) {
	const headSize, entrySize, committed, reserved = 16, 48, 0x1000, 0x2000
	head := p.stream(memoryInfoListStream, headSize)
	if head == nil {
		return nil, nil
	}
	// The two sizes leave room for more fields.
	if head.u32(0) < headSize || head.u32(4) < entrySize {
		return nil, damaged("its list of memory regions has entries that are too short")
	}
	entries, err := p.entries(memoryInfoListStream, uint64(head.u32(0)), head.u64(8), uint64(head.u32(4)))
	var regions []source.Segment
	for _, e := range entries {
		var flags elf.ProgFlag
		state := e.u32(32)
		if state == committed {
			flags = access(e.u32(36))
		}
		s, ok := source.NewSegment(source.Address(e.u64(0)), e.u64(24), flags, 0, 0)
		if ok && (state == committed || state == reserved) {
			regions = append(regions, s)
		}
	}
	return regions, err
}

// access translates a PAGE_ constant.
func access(protection uint32) (flags elf.ProgFlag) {
	const readable, writable, executable, guard = 0xee, 0xcc, 0xf0, 0x100
	if protection&guard != 0 {
		return 0
	}
	if protection&readable != 0 {
		flags |= elf.PF_R
	}
	if protection&writable != 0 {
		flags |= elf.PF_W
	}
	if protection&executable != 0 {
		flags |= elf.PF_X
	}
	return flags
}

// part returns what lies from start to end of a segment that is either wholly written or not at all.
func part(s source.Segment, start, end source.Address) source.Segment {
	if s.Written > 0 {
		s.Offset, s.Written = s.Offset+int64(start-s.Start), int64(end-start)
	}
	s.Start, s.End = start, end
	return s
}

// disjoint sorts segments, and takes from each what an earlier one covers. A small dump may hold a range twice.
func disjoint(segments []source.Segment) []source.Segment {
	slices.SortStableFunc(segments, func(a, b source.Segment) int { return cmp.Compare(a.Start, b.Start) })
	kept := segments[:0]
	var covered source.Address
	for _, s := range segments {
		if s.End > covered {
			kept = append(kept, part(s, max(s.Start, covered), s.End))
			covered = s.End
		}
	}
	return kept
}

// overlay gives held memory the protection of its regions, and adds the regions that the dump leaves out.
func overlay(held, regions []source.Segment) []source.Segment {
	if len(regions) == 0 {
		return held
	}
	edges := make([]source.Address, 0, 2*(len(held)+len(regions)))
	for _, s := range slices.Concat(held, regions) {
		edges = append(edges, s.Start, s.End)
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)
	var all []source.Segment
	for i, start := range edges[:len(edges)-1] {
		held, regions = endingAfter(held, start), endingAfter(regions, start)
		isHeld, inRegion := len(held) > 0 && held[0].Start <= start, len(regions) > 0 && regions[0].Start <= start
		switch {
		case isHeld && inRegion:
			s := part(held[0], start, edges[i+1])
			s.Flags = regions[0].Flags
			all = append(all, s)
		case isHeld:
			all = append(all, part(held[0], start, edges[i+1]))
		case inRegion:
			all = append(all, part(regions[0], start, edges[i+1]))
		}
	}
	return all
}

func endingAfter(segments []source.Segment, a source.Address) []source.Segment {
	for len(segments) > 0 && segments[0].End <= a {
		segments = segments[1:]
	}
	return segments
}
