package elfcore

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/replay/replay/core/internal/elfwire"
	"github.com/replay/replay/core/internal/source"
)

// The notes that only a packed core has. docs/maintainers/case-format.md describes them.
const (
	packNoteOwner = "REPLAY"
	packVersion   = 1

	noteVersion  elf.NType = 0x52500001
	noteAbsences elf.NType = 0x52500002
	noteNamed    elf.NType = 0x52500003
	noteARM64    elf.NType = 0x52500004
	noteWindows  elf.NType = 0x52500005
)

func (p *parser) packNote(n elfwire.Note) error {
	if n.Kind == noteVersion {
		return p.versionNote(n.Data)
	}
	pack := p.process.Pack
	switch {
	case pack == nil: // the version comes first
	case n.Kind == noteAbsences:
		for b := n.Data; len(b) >= 2*p.WordSize; b = b[2*p.WordSize:] {
			if reason := uint8(p.Word(b, 1)); reason != 0 {
				start := source.Address(p.Word(b, 0))
				pack.Absences = append(pack.Absences, source.Absence{Start: start, Reason: reason})
			}
		}
	case n.Kind == noteNamed:
		name, data, _ := bytes.Cut(n.Data, []byte{0})
		pack.Notes[string(name)] = data
	case n.Kind == noteWindows && len(n.Data) >= 4*p.WordSize:
		p.process.OS, p.process.Partial = source.Windows, p.Word(n.Data, 0) != 0
		p.process.Signal = source.Signal{
			Number: int(p.Word(n.Data, 1)), Code: int(p.Word(n.Data, 2)), Address: source.Address(p.Word(n.Data, 3)),
		}
	case n.Kind == noteARM64 && len(n.Data) >= 2*p.WordSize:
		p.process.ARM64.SignatureMask = source.Address(p.Word(n.Data, 0))
		p.process.ARM64.VectorBytes = int(uint16(p.Word(n.Data, 1)))
	}
	return nil
}

func (p *parser) versionNote(b []byte) error {
	if len(b) < 12 {
		return errors.New("the packed core's version note is damaged; copy it again")
	}
	if version := p.Order.Uint32(b); version != packVersion {
		return fmt.Errorf("it is a packed core of format %d, and this replay reads format %d; use a newer replay",
			version, packVersion)
	}
	p.process.Pack = &source.Pack{Notes: map[string][]byte{}}
	p.process.Memory.Missing = max(p.process.Memory.Missing, int64(p.Order.Uint64(b[4:])))
	return nil
}

// Packed returns the headers and the notes of a packed core of p, whose Pack must be set. Of its
// Memory only the segments and Missing count: the segments' bytes have to follow, in order.
// No note is copied from a dump, since the originals hold the arguments and other data.
func Packed(p *source.Process) (headers, notes []byte) {
	f := elfwire.Format{Format: p.Format}
	notes = packWriter{p}.notes(f)
	programs := make([]elfwire.Program, 0, 1+len(p.Memory.Segments))
	programs = append(programs, elfwire.Program{Kind: elf.PT_NOTE, FileSize: uint64(len(notes))})
	for _, s := range p.Memory.Segments {
		size := uint64(s.End - s.Start)
		programs = append(programs, elfwire.Program{
			Kind: elf.PT_LOAD, Flags: s.Flags, Address: s.Start, FileSize: size, Size: size,
		})
	}
	return f.CoreHeaders(p.Machine, programs), notes
}

type packWriter struct{ *source.Process }

func (w packWriter) notes(f elfwire.Format) []byte {
	e := elfwire.Encoder{Format: f}
	e.Note(packNoteOwner, noteVersion, func(e *elfwire.Encoder) {
		e.Ints(packVersion)
		e.Long(uint64(w.Memory.Missing))
	})
	for i, t := range w.Threads {
		e.Note(kernelNoteOwner, elf.NT_PRSTATUS, func(e *elfwire.Encoder) { w.status(e, t) })
		if i == 0 {
			e.Note(kernelNoteOwner, noteSiginfo, w.siginfo)
		}
	}
	e.Note(kernelNoteOwner, elf.NT_PRPSINFO, w.processInfo)
	e.Note(kernelNoteOwner, noteFile, w.files)
	e.Note(packNoteOwner, noteAbsences, func(e *elfwire.Encoder) {
		for _, a := range w.Pack.Absences {
			e.Words(uint64(a.Start), uint64(a.Reason))
		}
	})
	if w.OS == source.Windows { // after the threads' notes, which have no room for an exception's code
		e.Note(packNoteOwner, noteWindows, w.windows)
	}
	if arm := w.ARM64; arm != (source.ARM64{}) {
		e.Note(packNoteOwner, noteARM64, func(e *elfwire.Encoder) {
			e.Words(uint64(arm.SignatureMask), uint64(arm.VectorBytes))
		})
	}
	for _, name := range slices.Sorted(maps.Keys(w.Pack.Notes)) {
		e.Note(packNoteOwner, noteNamed, func(e *elfwire.Encoder) {
			e.Text(name)
			e.Bytes = append(e.Bytes, w.Pack.Notes[name]...)
		})
	}
	return e.Bytes
}

func (w packWriter) windows(e *elfwire.Encoder) {
	var partial uint64
	if w.Partial {
		partial = 1
	}
	e.Words(partial, uint64(w.Signal.Number), uint64(w.Signal.Code), uint64(w.Signal.Address))
}

func (w packWriter) status(e *elfwire.Encoder, t source.Thread) {
	e.PadTo(statusSignalOffset)
	e.Halves(w.Signal.Number)
	e.PadTo(statusIDOffset(e.Format))
	e.Ints(t.ID)
	e.PadTo(statusRegistersOffset(e.Format))
	e.Words(t.Registers...)
	e.Words(0)
}

func (w packWriter) siginfo(e *elfwire.Encoder) {
	const wholeSize = 128
	e.Ints(w.Signal.Number)
	e.PadTo(siginfoCodeOffset(w.Machine))
	e.Ints(w.Signal.Code)
	e.PadTo(SiginfoSize(w.Format) - e.WordSize)
	e.Words(uint64(w.Signal.Address))
	e.PadTo(wholeSize)
}

func (w packWriter) processInfo(e *elfwire.Encoder) {
	pidOffset := 8 + 2*e.WordSize
	if w.Machine == elf.EM_386 || w.Machine == elf.EM_ARM {
		pidOffset = 12 // user ids have 16 bits
	}
	e.PadTo(pidOffset)
	e.Ints(w.PID)
	e.PadTo(pidOffset + processInfoTail)
}

func (w packWriter) files(e *elfwire.Encoder) {
	e.Words(uint64(len(w.Files)), source.PageSize)
	for _, r := range w.Files {
		e.Words(uint64(r.Start), uint64(r.End), r.Offset/source.PageSize)
	}
	for _, r := range w.Files {
		e.Text(r.Path)
	}
}
