// Package elfcore reads an ELF core, as the kernel, gcore and qemu write it, and writes a packed one.
package elfcore

import (
	"debug/elf"
	"fmt"
	"math"

	"github.com/replay/replay/core/internal/elfwire"
	"github.com/replay/replay/core/internal/source"
)

type parser struct {
	elfwire.Header
	contents source.Contents
	process  *source.Process
	auxv     map[uint64]source.Address
}

// Parse reads the headers and the notes of a core.
func Parse(c source.Contents) (*source.Process, error) {
	start, err := source.HeldBytes(c, 0, elfwire.MaxHeaderSize)
	if err != nil {
		return nil, err
	}
	h, err := elfwire.ParseHeader(start)
	if err != nil {
		return nil, err
	}
	process := &source.Process{OS: source.Linux, Machine: h.Machine, Format: h.Format.Format}
	p := parser{Header: h, contents: c, process: process}
	segments, notes, err := p.programs()
	if err != nil {
		return nil, err
	}
	process.Memory = source.NewSpace(c, segments)
	if err := p.noteSegments(notes); err != nil {
		return nil, err
	}
	if len(segments) == 0 && process.Pack == nil {
		return nil, elfwire.Damaged("no memory segments")
	}
	if len(process.Files) == 0 && process.Pack == nil {
		process.InferFiles = inference{Format: h.Format, memory: process.Memory, auxv: p.auxv}.fileRanges
	}
	return process, nil
}

func (p *parser) programs() (segments []source.Segment, notes []elfwire.Program, err error) {
	count, err := p.programCount()
	if err != nil {
		return nil, nil, err
	}
	table, err := source.HeldBytes(p.contents, p.ProgramOffset, count*uint64(p.ProgramSize()))
	if err != nil {
		return nil, nil, err
	}
	segments = make([]source.Segment, 0, count)
	for ; len(table) > 0; table = table[p.ProgramSize():] {
		switch g := p.Program(table); g.Kind {
		case elf.PT_LOAD:
			if s, ok := source.NewSegment(g.Address, g.Size, g.Flags, g.Offset, g.FileSize); ok {
				segments = append(segments, s)
			}
		case elf.PT_NOTE:
			notes = append(notes, g)
		}
	}
	return segments, notes, nil
}

// programCount returns the number of program headers, all of which are in the file.
func (p *parser) programCount() (uint64, error) {
	count := uint64(p.ProgramCount)
	if count == elfwire.ExtendedCount {
		count = p.extendedProgramCount()
	}
	if count > source.MaxSegments {
		return 0, fmt.Errorf("the dump claims %d segments and the limit is %d; its headers are probably damaged",
			count, source.MaxSegments)
	}
	if size := count * uint64(p.ProgramSize()); source.Held(p.contents, p.ProgramOffset, size) < size {
		return 0, elfwire.ErrCut
	}
	return count, nil
}

func (p *parser) extendedProgramCount() uint64 {
	if b := p.held(p.SectionOffset, uint64(p.SectionSize())); p.SectionOffset != 0 && len(b) == p.SectionSize() {
		return uint64(p.Order.Uint32(b[p.SectionInfoOffset():]))
	}
	// The kernel writes that section header last, so a cut dump lacks it. The
	// program headers then reach up to the first contents that one points at.
	count, end, step := uint64(0), uint64(math.MaxUint64), uint64(p.ProgramSize())
	for ; count <= source.MaxSegments && p.ProgramOffset+(count+1)*step <= end; count++ {
		b := p.held(p.ProgramOffset+count*step, step)
		if len(b) < p.ProgramSize() {
			return count + 1
		}
		if g := p.Program(b); g.FileSize > 0 {
			end = min(end, g.Offset)
		}
	}
	return count
}

func (p *parser) held(offset, n uint64) []byte {
	b, _ := source.HeldBytes(p.contents, offset, n) // unreadable is as good as cut off
	return b
}
