package objfile

import (
	"cmp"
	"debug/elf"
	"errors"
	"slices"
	"sync"

	"github.com/replay/replay/core/internal/elfwire"
	"github.com/replay/replay/core/internal/source"
)

const maxDynamicEntries = 4096

var errNotELF = errors.New("not an ELF executable or library")

// elfHeaders are the headers of an executable or a shared library.
type elfHeaders struct {
	elfwire.Header
	programs []elfwire.Program
}

// parseELFHeaders reads headers through read, which takes offsets from the start of the file.
func parseELFHeaders(read readFunc) (*elfHeaders, error) {
	b, err := read(0, elfwire.MaxHeaderSize)
	if err != nil {
		return nil, err
	}
	header, err := elfwire.ParseHeader(b)
	if err != nil {
		return nil, errNotELF
	}
	if b, err = read(header.ProgramOffset, header.ProgramCount*header.ProgramSize()); err != nil {
		return nil, err
	}
	h := &elfHeaders{Header: header, programs: make([]elfwire.Program, header.ProgramCount)}
	for i := range h.programs {
		h.programs[i] = h.Program(b[i*h.ProgramSize():])
	}
	if _, ok := h.find(elf.PT_LOAD); !ok {
		return nil, errNotELF
	}
	return h, nil
}

func (h *elfHeaders) find(kind elf.ProgType) (elfwire.Program, bool) {
	for _, p := range h.programs {
		if p.Kind == kind {
			return p, true
		}
	}
	return elfwire.Program{}, false
}

// bias returns what loading the file at base adds to the addresses that the linker gave.
func (h *elfHeaders) bias(base source.Address) source.Address {
	first, _ := h.find(elf.PT_LOAD)
	return base - (first.Address - source.Address(first.Offset))
}

// ELF is an [Object] on Linux.
type ELF struct {
	headers    *elfHeaders
	memory     Memory
	base, bias source.Address
	exports    func() (*exportTable, error)
}

// LoadELF reads the headers of an object.
func LoadELF(memory Memory, m Mapping) (*ELF, error) {
	h, err := parseELFHeaders(func(offset uint64, n int) ([]byte, error) { return memory.Read(m.addressOf(offset), n) })
	if err != nil {
		return nil, err
	}
	if h.Format.Format != m.Format {
		return nil, errNotELF
	}
	o := &ELF{headers: h, memory: memory, base: m.Base, bias: h.bias(m.Base)}
	o.exports = sync.OnceValues(o.readExportTable)
	return o, nil
}

// addressOf returns where an offset in the file is mapped. That matters for
// program headers, which patchelf moves into a segment of their own.
func (m Mapping) addressOf(offset uint64) source.Address {
	// From the end, as the unused space between segments maps the file too.
	for _, r := range slices.Backward(m.Ranges) {
		if offset >= source.PageSize && offset-r.Offset < uint64(r.End-r.Start) {
			return r.Start + source.Address(offset-r.Offset)
		}
	}
	return m.Base + source.Address(offset)
}

// Program returns the memory that the first program header of a kind describes.
func (o *ELF) Program(kind elf.ProgType) (start, end source.Address, ok bool) {
	p, ok := o.headers.find(kind)
	start = o.bias + p.Address
	return start, start + source.Address(p.Size), ok
}

// UnwindIndex returns .eh_frame_hdr.
func (o *ELF) UnwindIndex() (start, end source.Address) {
	start, end, _ = o.Program(elf.PT_GNU_EH_FRAME)
	return start, end
}

// Data returns the range of the writable segments, with the variables that the file does not hold.
func (o *ELF) Data() (start, end source.Address) {
	for _, p := range o.headers.programs {
		if at := o.bias + p.Address; p.Kind == elf.PT_LOAD && p.Flags&elf.PF_W != 0 {
			start, end = cmp.Or(start, at), max(end, at+source.Address(p.Size))
		}
	}
	return start, end
}

// LastFileByte returns the highest address that was loaded from the file.
func (o *ELF) LastFileByte() (last source.Address) {
	for _, p := range o.headers.programs {
		if p.Kind == elf.PT_LOAD {
			last = max(last, o.bias+p.Address+source.Address(max(p.FileSize, 1)-1))
		}
	}
	return last
}

// ProgramHeaders returns the address of the program headers, unless a tool has moved them.
func (o *ELF) ProgramHeaders() source.Address {
	return o.base + source.Address(o.headers.ProgramOffset)
}

// SharedName returns a library's DT_SONAME, or "" if it has none or that is absent.
func (o *ELF) SharedName() string {
	entries, err := o.dynamicEntries()
	if err != nil || entries[elf.DT_SONAME] == 0 {
		return ""
	}
	const maxName = 4096
	name, _ := o.memory.CString(o.relocated(entries[elf.DT_STRTAB])+entries[elf.DT_SONAME], maxName)
	return name
}

func (o *ELF) dynamicEntries() (map[elf.DynTag]source.Address, error) {
	start, _, ok := o.Program(elf.PT_DYNAMIC)
	if !ok {
		return nil, errors.New("there is none")
	}
	h, entries := o.headers, map[elf.DynTag]source.Address{}
	for i := range maxDynamicEntries {
		b, err := o.memory.Read(start.Add(int64(2*i*h.WordSize)), 2*h.WordSize)
		if err != nil {
			return nil, err
		}
		tag := elf.DynTag(h.Word(b, 0))
		if tag == elf.DT_NULL {
			break
		}
		entries[tag] = source.Address(h.Word(b, 1))
	}
	return entries, nil
}

// relocated returns the address that a dynamic entry means. Some loaders add
// the bias in place and some do not.
func (o *ELF) relocated(value source.Address) source.Address {
	if value != 0 && value < o.base {
		return value + o.bias
	}
	return value
}
