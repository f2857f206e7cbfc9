package core

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sort"

	"github.com/klauspost/compress/zstd"
)

// PackStats describes a packed core.
type PackStats struct {
	MemoryBytes int64 // of the process's memory
	Runs        int   // how many separate ranges those are
	FileSize    int64
	Paths       []string // of the mapped files that it names
}

// WritePacked writes a zstd-compressed ELF core that holds exactly the bytes
// that Read, Pointer and CString have returned, those from mapped files too,
// with the substitutes in place. It holds neither the environment nor the
// arguments, unless they were read. The image needs [Options.Record].
func (im *Image) WritePacked(w io.Writer) (PackStats, error) {
	parts, stats, err := im.packedParts()
	if err != nil {
		return PackStats{}, err
	}
	// Neighbouring headers are alike, and little else is: a larger window gains nothing.
	const window = 1 << 20
	var file bytes.Buffer
	compressor, err := zstd.NewWriter(&file, zstd.WithEncoderLevel(zstd.SpeedBetterCompression), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(window))
	if err != nil {
		return PackStats{}, err
	}
	for _, part := range parts {
		_, _ = compressor.Write(part) // Close reports any error
	}
	if err := compressor.Close(); err != nil {
		return PackStats{}, err
	}
	stats.FileSize, err = file.WriteTo(w)
	for _, m := range im.modules().modules {
		if m.used.Load() {
			stats.Paths = append(stats.Paths, m.Path)
		}
	}
	return stats, err
}

// packedParts returns the headers, the notes and the memory of a packed core.
func (im *Image) packedParts() ([][]byte, PackStats, error) {
	if im.record == nil {
		return nil, PackStats{}, errors.New("core: WritePacked needs Options.Record")
	}
	loads, memory, err := im.keptMemory()
	if err != nil {
		return nil, PackStats{}, err
	}
	if len(loads) >= maxSegments {
		return nil, PackStats{}, fmt.Errorf("a packed core holds at most %d ranges of memory, and this one needs %d", maxSegments, len(loads))
	}
	notes := im.packNotes()
	programs := slices.Insert(loads, 0, program{kind: elf.PT_NOTE, fileSize: uint64(len(notes))})
	return [][]byte{im.encodeHeaders(programs), notes, memory}, PackStats{MemoryBytes: int64(len(memory)), Runs: len(loads)}, nil
}

// keptMemory returns a program header for each run of recorded bytes, and those
// bytes. A header's offset counts from the first of them.
func (im *Image) keptMemory() (loads []program, memory []byte, err error) {
	im.record.mu.Lock()
	defer im.record.mu.Unlock()
	spans := im.record.keptSpans()
	loads = make([]program, 0, len(spans)+len(spans)/16+1) // with room for splits, and for the notes' header
	for _, kept := range spans {
		for a := kept.start; a < kept.end; {
			p := program{kind: elf.PT_LOAD, flags: elf.PF_R, address: a, offset: uint64(len(memory)), size: uint64(kept.end - a)}
			if s := im.segmentAt(a); s != nil {
				p.flags, p.size = s.Flags, min(p.size, uint64(s.End-a))
			}
			b, err := im.Peek(a, int(p.size))
			if err != nil {
				return nil, nil, err
			}
			p.fileSize = p.size
			loads, memory, a = append(loads, p), append(memory, b...), a+Address(p.size)
		}
	}
	// Adjoining runs adjoin in memory too, so a substitute is never split.
	for _, s := range im.record.substitutes {
		p := loads[sort.Search(len(loads), func(i int) bool { return loads[i].address > s.start })-1]
		for i, b := range s.data {
			if a := s.start.Add(int64(i)); !im.record.read.has(a) {
				memory[p.offset+uint64(a-p.address)] = b
			}
		}
	}
	return loads, memory, nil
}

// An encoder appends the fields of an ELF structure.
type encoder struct {
	format
	b []byte
}

func (e *encoder) appender() binary.AppendByteOrder {
	if e.order == binary.BigEndian {
		return binary.BigEndian
	}
	return binary.LittleEndian
}

func (e *encoder) halves(values ...int) {
	for _, v := range values {
		e.b = e.appender().AppendUint16(e.b, uint16(v))
	}
}

func (e *encoder) ints(values ...int) {
	for _, v := range values {
		e.b = e.appender().AppendUint32(e.b, uint32(v))
	}
}

func (e *encoder) words(values ...uint64) {
	for _, v := range values {
		if e.wordSize == 4 {
			e.b = e.appender().AppendUint32(e.b, uint32(v))
		} else {
			e.b = e.appender().AppendUint64(e.b, v)
		}
	}
}

// padTo appends zeros up to a length.
func (e *encoder) padTo(length int) { e.b = append(e.b, make([]byte, length-len(e.b))...) }

// encodeHeaders returns the headers of a core in which the programs' contents follow in order.
func (im *Image) encodeHeaders(programs []program) []byte {
	e := encoder{format: im.format()}
	class, order := elf.ELFCLASS64, elf.ELFDATA2LSB
	if e.wordSize == 4 {
		class = elf.ELFCLASS32
	}
	if e.order == binary.BigEndian {
		order = elf.ELFDATA2MSB
	}
	end := e.headerSize() + len(programs)*e.programSize()
	var sectionOffset, sectionCount int
	if len(programs) >= extendedCount {
		sectionOffset, sectionCount, end = end, 1, end+e.sectionSize()
	}
	e.b = append(make([]byte, 0, end), elf.ELFMAG...)
	e.b = append(e.b, byte(class), byte(order), byte(elf.EV_CURRENT))
	e.padTo(elf.EI_NIDENT)
	e.halves(int(elf.ET_CORE), int(im.Machine))
	e.ints(int(elf.EV_CURRENT))
	e.words(0, uint64(e.headerSize()), uint64(sectionOffset))
	e.ints(0)
	e.halves(e.headerSize(), e.programSize(), min(len(programs), extendedCount), e.sectionSize(), sectionCount, 0)
	offset := uint64(end)
	for _, p := range programs {
		e.programHeader(p, offset)
		offset += p.fileSize
	}
	if sectionCount > 0 {
		e.padTo(sectionOffset + e.sectionInfoOffset())
		e.ints(len(programs))
		e.padTo(end)
	}
	return e.b
}

func (e *encoder) programHeader(p program, offset uint64) {
	e.ints(int(p.kind))
	if e.wordSize == 8 {
		e.ints(int(p.flags))
	}
	e.words(offset, uint64(p.address), 0, p.fileSize, p.size)
	if e.wordSize == 4 {
		e.ints(int(p.flags))
	}
	e.words(0) // no alignment
}
