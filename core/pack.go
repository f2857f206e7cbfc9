package core

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/replay/replay/core/internal/elfcore"
	"github.com/replay/replay/core/internal/source"
)

// PackStats describes a packed core.
type PackStats struct {
	MemoryBytes int64 // of the process's memory
	Runs        int   // how many separate ranges those are
	FileSize    int64
	Paths       []string // of the mapped files that it names
}

// Packed reports whether the dump was written by [Image.WritePacked].
func (im *Image) Packed() bool { return im.process.Pack != nil }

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
	compressor, err := zstd.NewWriter(&file,
		zstd.WithEncoderLevel(zstd.SpeedBetterCompression), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(window))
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
	for _, m := range im.modules() {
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
	runs, memory, err := im.keptMemory()
	if err != nil {
		return nil, PackStats{}, err
	}
	if len(runs) >= source.MaxSegments {
		return nil, PackStats{}, fmt.Errorf("a packed core holds at most %d ranges of memory, and this one needs %d",
			source.MaxSegments, len(runs))
	}
	kept := *im.process
	kept.Signal = source.Signal{Number: im.Signal.Number, Code: im.Signal.Code, Address: im.Signal.Address}
	kept.Threads = im.keptThreads()
	kept.Memory = &source.Space{Segments: runs, Missing: im.memory.Missing}
	kept.Files = im.keptFiles()
	kept.Pack = &source.Pack{Absences: im.keptAbsences(), Notes: im.keptNotes()}
	headers, notes := elfcore.Packed(&kept)
	return [][]byte{headers, notes, memory}, PackStats{MemoryBytes: int64(len(memory)), Runs: len(runs)}, nil
}

// keptThreads clears the registers that nothing has read. Even one that looks like an address may be data.
func (im *Image) keptThreads() []source.Thread {
	im.record.mu.Lock()
	defer im.record.mu.Unlock()
	threads := make([]source.Thread, len(im.Threads))
	for i, t := range im.Threads {
		threads[i] = source.Thread{ID: t.ID, Registers: make([]uint64, len(t.Registers))}
		for r, value := range t.Registers {
			if a := Address(value); a == t.PC || a == t.SP || im.record.registers[threadRegister{t.ID, r}] {
				threads[i].Registers[r] = value
			}
		}
	}
	return threads
}

func (im *Image) keeps(r *mappedRange) bool { return im.modules()[r.file.index].used.Load() }

func (im *Image) keptFiles() (kept []source.FileRange) {
	for _, r := range im.files().ranges {
		if im.keeps(&r) {
			kept = append(kept, r.FileRange)
		}
	}
	return kept
}

func (im *Image) keptNotes() map[string][]byte {
	im.mu.Lock()
	defer im.mu.Unlock()
	return maps.Clone(im.notes)
}

func (im *Image) keptAbsences() (absences []source.Absence) {
	var edges []Address
	for _, s := range im.memory.Segments {
		edges = append(edges, s.Start, s.Start.Add(s.Present), s.Start.Add(s.Written), s.End)
	}
	for _, r := range im.files().ranges {
		edges = append(edges, r.Start, r.End)
	}
	if im.Packed() {
		for _, a := range im.process.Pack.Absences {
			edges = append(edges, a.Start)
		}
	}
	slices.Sort(edges)
	last := Unmapped
	if im.Partial {
		last = LeftOut
	}
	for _, a := range slices.Compact(edges) {
		if reason := im.reasonOncePacked(a); reason != last {
			absences = append(absences, source.Absence{Start: a, Reason: uint8(reason)})
			last = reason
		}
	}
	return absences
}

func (im *Image) reasonOncePacked(a Address) Reason {
	if r := im.files().rangeAt(a); r != nil && !im.keeps(r) {
		return NotKept // no need to look for a file that the packed core will not name
	}
	if s := im.memory.At(a); s != nil && int64(a-s.Start) < s.Present {
		return NotKept // nor to decode a block
	}
	_, err := im.piece(a, 1)
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault.Reason
	}
	return NotKept
}
