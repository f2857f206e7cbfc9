package core

import (
	"bytes"
	"debug/elf"
	"fmt"
	"iter"
)

// Note types that debug/elf lacks.
const (
	noteAuxv    elf.NType = 6
	noteSiginfo elf.NType = 0x53494749
	noteFile    elf.NType = 0x46494c45
	noteBuildID elf.NType = 3
)

const kernelNoteOwner = "CORE"

type note struct {
	owner string
	kind  elf.NType
	data  []byte
}

// notes yields the notes in b up to the first one that is cut or damaged.
func (f format) notes(b []byte) iter.Seq[note] {
	const headerSize = 12
	return func(yield func(note) bool) {
		for len(b) >= headerSize {
			ownerSize, dataSize := uint64(f.order.Uint32(b)), uint64(f.order.Uint32(b[4:]))
			dataAt := headerSize + align4(ownerSize)
			data, ok := slice(b, dataAt, dataSize)
			if !ok || ownerSize == 0 || !yield(note{cString(b[headerSize:dataAt]), elf.NType(f.order.Uint32(b[8:])), data}) {
				return
			}
			b = b[min(uint64(len(b)), dataAt+align4(dataSize)):]
		}
	}
}

func align4(n uint64) uint64 { return (n + 3) &^ 3 }

func (im *Image) parseNoteSegments(segments []program) error {
	var total uint64
	for _, p := range segments {
		im.noteEnd(p)
		if total += im.held(p.offset, p.fileSize); total > maxNoteBytes {
			return fmt.Errorf("the dump's notes take more than the limit of %d bytes; its headers are probably damaged", maxNoteBytes)
		}
		for n := range im.format().notes(im.heldBytes(p.offset, p.fileSize)) {
			switch n.owner {
			case kernelNoteOwner:
				im.parseKernelNote(n)
			case packNoteOwner:
				if err := im.parsePackNote(n); err != nil {
					return err
				}
			}
		}
	}
	if im.PID == 0 && len(im.Threads) > 0 {
		im.PID = im.Threads[0].ID
	}
	return nil
}

func (im *Image) parseKernelNote(n note) {
	switch n.kind {
	case elf.NT_PRSTATUS:
		im.parseStatus(n.data)
	case elf.NT_PRPSINFO:
		if len(n.data) >= processInfoTail {
			im.PID = int(im.ByteOrder.Uint32(n.data[len(n.data)-processInfoTail:]))
		}
	case noteSiginfo:
		// gcore writes one for each thread; the first thread's counts.
		if s, ok := im.DecodeSignal(n.data); ok && len(im.Threads) <= 1 && s.Number == im.Signal.Number {
			im.Signal = s
		}
	case noteAuxv:
		im.parseAuxv(n.data)
	case noteFile:
		im.fileRanges = im.format().fileRanges(n.data)
	}
}

// processInfoTail is the distance from pr_pid to the end of NT_PRPSINFO. What
// comes before it differs between machines.
const processInfoTail = 4*4 + 16 + 80

// Keys of the auxiliary vector.
const (
	auxProgramHeaders = 3
	auxLoaderBase     = 7
	auxProgramPath    = 31
)

func (im *Image) parseAuxv(b []byte) {
	f := im.format()
	im.auxv = map[uint64]Address{}
	for ; len(b) >= 2*f.wordSize; b = b[2*f.wordSize:] {
		switch key := f.word(b, 0); key {
		case auxProgramHeaders, auxLoaderBase, auxProgramPath:
			im.auxv[key] = Address(f.word(b, 1))
		}
	}
}

// A fileRange is one mapping of a file.
type fileRange struct {
	start, end Address
	offset     uint64
	path       string
}

// fileRanges decodes NT_FILE.
func (f format) fileRanges(b []byte) []fileRange {
	words := len(b) / f.wordSize
	if words < 2 || f.word(b, 0) > uint64(min((words-2)/3, maxSegments)) {
		return nil
	}
	count, unit := int(f.word(b, 0)), f.word(b, 1)
	paths := b[(2+3*count)*f.wordSize:]
	var ranges []fileRange
	for i := range count {
		path, rest, ok := bytes.Cut(paths, []byte{0})
		if !ok {
			break
		}
		paths = rest
		r := fileRange{
			start:  Address(f.word(b, 2+3*i)),
			end:    Address(f.word(b, 3+3*i)),
			offset: f.word(b, 4+3*i) * unit,
			path:   string(bytes.TrimSuffix(path, []byte(" (deleted)"))),
		}
		if r.start < r.end {
			ranges = append(ranges, r)
		}
	}
	return ranges
}
