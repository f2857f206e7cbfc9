package core

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sort"
)

// The notes that only a packed core has. docs/sharing.md describes them.
const (
	packNoteOwner = "REPLAY"
	packVersion   = 1

	noteVersion  elf.NType = 0x52500001
	noteAbsences elf.NType = 0x52500002
	noteNamed    elf.NType = 0x52500003
)

// Packed reports whether the dump was written by [Image.WritePacked].
func (im *Image) Packed() bool { return im.packed }

// SetNote stores a small value under a name. A packed core keeps it.
func (im *Image) SetNote(name string, data []byte) {
	im.mu.Lock()
	defer im.mu.Unlock()
	im.notes[name] = bytes.Clone(data)
}

// Note returns what SetNote stored, on this image or on one that it was packed from.
func (im *Image) Note(name string) ([]byte, bool) {
	im.mu.Lock()
	defer im.mu.Unlock()
	data, ok := im.notes[name]
	return data, ok
}

// An absence gives the reason for a fault from start up to the next absence.
// With these, a packed core fails where the whole dump did, and for the same reason.
type absence struct {
	start  Address
	reason Reason
}

func (im *Image) packedAbsence(a Address) Reason {
	i := sort.Search(len(im.absences), func(i int) bool { return im.absences[i].start > a })
	if i == 0 {
		return Unmapped
	}
	return im.absences[i-1].reason
}

func (im *Image) parsePackNote(n note) error {
	f := im.format()
	switch n.kind {
	case noteVersion:
		if len(n.data) < 12 {
			return errors.New("the packed core's version note is damaged; copy it again")
		}
		if version := f.order.Uint32(n.data); version != packVersion {
			return fmt.Errorf("it is a packed core of format %d, and this replay reads format %d; use a newer replay", version, packVersion)
		}
		im.packed = true
		im.missing = max(im.missing, int64(f.order.Uint64(n.data[4:])))
	case noteAbsences:
		for b := n.data; len(b) >= 2*f.wordSize; b = b[2*f.wordSize:] {
			if reason := Reason(f.word(b, 1)); reason != 0 {
				im.absences = append(im.absences, absence{Address(f.word(b, 0)), reason})
			}
		}
	case noteNamed:
		name, data, _ := bytes.Cut(n.data, []byte{0})
		im.notes[string(name)] = data
	}
	return nil
}

// note appends a note whose contents body writes.
func (e *encoder) note(owner string, kind elf.NType, body func(*encoder)) {
	data := encoder{format: e.format}
	body(&data)
	e.ints(len(owner)+1, len(data.b), int(kind))
	for _, part := range [][]byte{append([]byte(owner), 0), data.b} {
		e.b = append(e.b, part...)
		e.padTo(int(align4(uint64(len(e.b)))))
	}
}

// packNotes builds the notes afresh from parsed values. None is copied: the
// originals hold the arguments, and registers that may hold pieces of any data.
func (im *Image) packNotes() []byte {
	e := encoder{format: im.format()}
	e.note(packNoteOwner, noteVersion, func(e *encoder) {
		e.ints(packVersion)
		e.b = e.appender().AppendUint64(e.b, uint64(im.missing))
	})
	for i, t := range im.Threads {
		e.note(kernelNoteOwner, elf.NT_PRSTATUS, func(e *encoder) { im.encodeStatus(e, t) })
		if i == 0 {
			e.note(kernelNoteOwner, noteSiginfo, im.encodeSignal)
		}
	}
	e.note(kernelNoteOwner, elf.NT_PRPSINFO, im.encodeProcessInfo)
	e.note(kernelNoteOwner, noteFile, im.encodeUsedModules)
	e.note(packNoteOwner, noteAbsences, im.encodeAbsences)
	im.mu.Lock()
	defer im.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(im.notes)) {
		e.note(packNoteOwner, noteNamed, func(e *encoder) { e.b = slices.Concat([]byte(name), []byte{0}, im.notes[name]) })
	}
	return e.b
}

func (im *Image) encodeStatus(e *encoder, t Thread) {
	e.padTo(statusSignalOffset)
	e.halves(im.Signal.Number)
	e.padTo(e.statusIDOffset())
	e.ints(t.ID)
	e.padTo(e.statusRegistersOffset())
	for _, value := range t.Registers {
		if a := Address(value); a != t.PC && a != t.SP && !im.Mapped(a) {
			value = 0
		}
		e.words(value)
	}
	e.words(0)
}

// Mapped reports whether the process had memory at a, whether or not the dump holds it.
func (im *Image) Mapped(a Address) bool {
	return im.absence(a) != Unmapped || im.moduleRangeAt(a) != nil
}

func (im *Image) encodeSignal(e *encoder) {
	const siginfoSize = 128
	e.ints(im.Signal.Number)
	e.padTo(im.siginfoCodeOffset())
	e.ints(im.Signal.Code)
	e.padTo(im.SiginfoSize() - e.wordSize)
	e.words(uint64(im.Signal.Address))
	e.padTo(siginfoSize)
}

func (im *Image) encodeProcessInfo(e *encoder) {
	pidOffset := 8 + 2*e.wordSize
	if im.Machine == elf.EM_386 || im.Machine == elf.EM_ARM {
		pidOffset = 12 // user ids have 16 bits
	}
	e.padTo(pidOffset)
	e.ints(im.PID)
	e.padTo(pidOffset + processInfoTail)
}

func (im *Image) encodeUsedModules(e *encoder) {
	ranges := slices.DeleteFunc(slices.Clone(im.modules().ranges), func(r moduleRange) bool { return !r.module.used.Load() })
	e.words(uint64(len(ranges)), pageSize)
	for _, r := range ranges {
		e.words(uint64(r.start), uint64(r.end), r.offset/pageSize)
	}
	for _, r := range ranges {
		e.b = append(append(e.b, r.path...), 0)
	}
}

func (im *Image) encodeAbsences(e *encoder) {
	var edges []Address
	for _, s := range im.segments {
		edges = append(edges, s.Start, s.Start.Add(s.Present), s.Start.Add(s.written), s.End)
	}
	for _, r := range im.modules().ranges {
		edges = append(edges, r.start, r.end)
	}
	for _, a := range im.absences {
		edges = append(edges, a.start)
	}
	slices.Sort(edges)
	last := Unmapped
	for _, a := range slices.Compact(edges) {
		if reason := im.reasonOncePacked(a); reason != last {
			e.words(uint64(a), uint64(reason))
			last = reason
		}
	}
}

func (im *Image) reasonOncePacked(a Address) Reason {
	if r := im.moduleRangeAt(a); r != nil && !r.module.used.Load() {
		return NotKept // no need to look for a file that the packed core will not name
	}
	if _, err := im.piece(a, 1); err != nil {
		if fault, ok := errors.AsType[*Fault](err); ok {
			return fault.Reason
		}
	}
	return NotKept
}
