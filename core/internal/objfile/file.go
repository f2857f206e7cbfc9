package objfile

import (
	"bytes"
	"debug/elf"
	"io"
	"iter"

	"github.com/replay/replay/core/internal/source"
)

// A File is a file on disk that a process may have mapped: an ELF object, a Windows library, or any data.
// Its methods take the address at which the file's start is loaded.
type File struct {
	Data    []byte
	headers *elfHeaders // nil unless the file is ELF
	pe      *peFile     // nil unless it is a Windows library
}

// ParseFile takes the contents of a file.
func ParseFile(data []byte) *File {
	read := func(offset uint64, n int) ([]byte, error) {
		if b, ok := source.Slice(data, offset, uint64(n)); ok {
			return b, nil
		}
		return nil, io.ErrUnexpectedEOF
	}
	f := &File{Data: data}
	f.headers, _ = parseELFHeaders(read)
	if h, err := parsePEHeaders(read); err == nil {
		f.pe = newPEFile(h, data)
	}
	return f
}

// IsObject reports whether the file is a program or a library, and so is not mapped as it lies.
func (f *File) IsObject() bool { return f.headers != nil || f.pe != nil }

// ConstantAt returns an object's bytes from an address on, unless the loader or the program may have changed them.
func (f *File) ConstantAt(base, a source.Address) []byte {
	if f.pe != nil {
		return f.pe.constantAt(a - base)
	}
	if f.headers == nil {
		return nil
	}
	linked := a - f.headers.bias(base)
	for _, p := range f.headers.programs {
		if into := uint64(linked - p.Address); p.Kind == elf.PT_LOAD && p.Flags&elf.PF_W == 0 && into < p.FileSize {
			b, _ := source.Slice(f.Data, p.Offset+into, p.FileSize-into)
			return b
		}
	}
	return nil
}

// Functions yields the functions of the symbol table that cover any of the sorted addresses.
// No dump holds that table, and a stripped file has none.
func (f *File) Functions(base source.Address, sorted []source.Address) iter.Seq[Function] {
	table, names := f.symbolSections()
	if table == nil {
		return func(func(Function) bool) {}
	}
	name := func(offset uint32) string { return source.CString(from(names, offset)) }
	return f.headers.functions(table, f.headers.bias(base), sorted, name)
}

// Variable returns the address of a variable of the symbol table.
func (f *File) Variable(base source.Address, name string) (source.Address, bool) {
	table, names := f.symbolSections()
	if table == nil {
		return 0, false
	}
	wanted := []byte(name + "\x00")
	for s := range f.headers.symbols(table, elf.STT_OBJECT) {
		if bytes.HasPrefix(from(names, s.name), wanted) {
			return f.headers.bias(base) + s.value, true
		}
	}
	return 0, false
}

func from(b []byte, offset uint32) []byte { return b[min(uint64(offset), uint64(len(b))):] }

// symbolSections returns .symtab and its strings, or nils.
func (f *File) symbolSections() (table, names []byte) {
	h := f.headers
	if h == nil {
		return nil, nil
	}
	section := func(i uint64) (kind elf.SectionType, link uint64, data []byte) {
		b, ok := source.Slice(f.Data, h.SectionOffset+i*uint64(h.SectionSize()), uint64(h.SectionSize()))
		if !ok {
			return elf.SHT_NULL, 0, nil
		}
		data, _ = source.Slice(f.Data, h.Word(b[8:], 2), h.Word(b[8:], 3))
		return elf.SectionType(h.Order.Uint32(b[4:])), uint64(h.Order.Uint32(b[h.SectionInfoOffset()-4:])), data
	}
	for i := range uint64(h.SectionCount) {
		if kind, link, data := section(i); kind == elf.SHT_SYMTAB {
			_, _, names = section(link)
			return data, names
		}
	}
	return nil, nil
}
