package objfile

import (
	"bytes"
	"debug/elf"

	"github.com/replay/replay/core/internal/elfwire"
	"github.com/replay/replay/core/internal/source"
)

// A Match says whether a file is the one that a process had mapped.
type Match uint8

// The outcomes of [File.Verify].
const (
	Unproven Match = iota // the dump holds nothing to compare
	Same
	Different
	ProofCut // what would tell was cut off the dump
)

func sameIf(equal bool) Match {
	if equal {
		return Same
	}
	return Different
}

// A comparison holds a file against what a dump has of a mapping.
type comparison struct {
	*File
	Mapping
	memory *source.Space
}

// Verify compares the file with what the dump holds of a mapping.
func (f *File) Verify(memory *source.Space, m Mapping) Match {
	if m.System == source.Windows { // a minidump lists only libraries
		return sameIf(f.pe != nil && f.pe.isMappedAs(m.Ranges[0]))
	}
	c := comparison{File: f, Mapping: m, memory: memory}
	if f.headers != nil {
		return c.object()
	}
	if start, _ := memory.Peek(m.Base, elfwire.MaxHeaderSize); elfwire.IsELF(start) {
		return Different
	}
	return c.samples()
}

func (c comparison) object() Match {
	if c.headers.Format.Format != c.Format || c.headers.Machine != c.Machine {
		return Different
	}
	if id := c.buildID(); id != Unproven {
		return id
	}
	switch constants, dynamic := c.constants(), c.dynamicSection(); {
	case constants == Different, dynamic == Different:
		return Different
	case constants == Same, dynamic == Same:
		return Same
	case c.memory.Missing > 0:
		return ProofCut
	case c.holdsWritableData():
		return Different // the file's dynamic section is not where the process had its data
	}
	return Unproven
}

// buildID compares the segment that holds the ID. Its place comes from the file, so another build fails there too.
func (c comparison) buildID() Match {
	const noteBuildID elf.NType = 3
	for _, p := range c.headers.programs {
		notes, ok := source.Slice(c.Data, p.Offset, p.FileSize)
		if !ok || p.Kind != elf.PT_NOTE {
			continue
		}
		for n := range c.headers.Notes(notes) {
			if n.Owner == "GNU" && n.Kind == noteBuildID {
				return c.compare(c.headers.bias(c.Base)+p.Address, notes)
			}
		}
	}
	return Unproven
}

func (c comparison) compare(a source.Address, want []byte) Match {
	held, err := c.memory.Peek(a, len(want))
	if err != nil || len(want) == 0 {
		return Unproven
	}
	return sameIf(bytes.Equal(held, want))
}

// constants compares the first page of each read-only segment, where the
// dump has it. It skips the ELF header, which strip changes, and code other
// than the file's first page, where a debugger leaves breakpoints.
func (c comparison) constants() Match {
	outcome := Unproven
	for _, p := range c.headers.programs {
		if p.Kind != elf.PT_LOAD || p.Offset != 0 && p.Flags&elf.PF_X != 0 {
			continue
		}
		a := c.headers.bias(c.Base) + p.Address
		if p.Offset == 0 {
			a = a.Add(int64(c.headers.HeaderSize()))
		}
		want := c.ConstantAt(c.Base, a)
		switch c.compare(a, want[:min(len(want), source.PageSize-int(a%source.PageSize))]) {
		case Different:
			return Different
		case Same:
			outcome = Same
		}
	}
	return outcome
}

// dynamicSection compares the dynamic sections. They are writable, so even a
// minimal dump has them, and they hold the place and size of code and tables.
func (c comparison) dynamicSection() Match {
	h := c.headers
	p, _ := h.find(elf.PT_DYNAMIC)
	want, _ := source.Slice(c.Data, p.Offset, p.FileSize)
	bias := h.bias(c.Base)
	held, err := c.memory.Peek(bias+p.Address, len(want))
	if err != nil || len(want) == 0 {
		return Unproven
	}
	for i := 0; i+1 < len(want)/h.WordSize; i += 2 {
		tag, value, loaded := h.Word(want, i), h.Word(want, i+1), h.Word(held, i+1)
		sameValue := loaded == value || loaded == value+uint64(bias) || elf.DynTag(tag) == elf.DT_DEBUG
		if tag != h.Word(held, i) || !sameValue {
			return Different
		}
	}
	return Same
}

func (c comparison) holdsWritableData() bool {
	for _, r := range c.Ranges {
		if s := c.memory.At(r.Start); s != nil && s.Flags&elf.PF_W != 0 && s.Present > 0 {
			return true
		}
	}
	return false
}

// samples judges a file that is not ELF, such as a class archive, by samples
// of the parts that the dump holds. The process has changed some words there,
// but in another build nearly all of them have moved.
func (c comparison) samples() Match {
	const samplesPerRange, maxRanges, minWords, page = 64, 64, 64, source.PageSize
	var words, equal int
	for _, r := range c.Ranges[:min(len(c.Ranges), maxRanges)] {
		size := uint64(r.End - r.Start)
		step := max(page, size/samplesPerRange&^(page-1))
		for into := uint64(0); into < size; into += step {
			want, _ := source.Slice(c.Data, r.Offset+into, page)
			held, _ := c.memory.Peek(r.Start+source.Address(into), page)
			for i := 0; i < len(held); i += 8 {
				if word := [8]byte(held[i:]); word != [8]byte{} {
					words++
					if want != nil && word == [8]byte(want[i:]) {
						equal++
					}
				}
			}
		}
	}
	if words < minWords {
		return Unproven
	}
	return sameIf(4*equal >= 3*words)
}
