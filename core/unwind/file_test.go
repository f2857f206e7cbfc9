package unwind

import (
	"debug/elf"
	"os"
	"path/filepath"
	"testing"
)

func TestFunctionInFile(t *testing.T) {
	const codeAt, symbolsAt, namesAt, sectionsAt = 0x100, 0x200, 0x280, 0x300
	header := elfHeader(elf.ET_DYN, elf.EM_X86_64)
	header.Shoff, header.Shnum, header.Shentsize = sectionsAt, 3, 64
	file := make([]byte, 0x400)
	copy(file, encode(t, header, elf.Prog64{Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_X), Filesz: symbolsAt}))
	copy(file[codeAt:], "\x55\x48\x89\xe5")
	copy(file[symbolsAt:], encode(t, []elf.Sym64{
		{}, {Name: 1, Info: elf.ST_INFO(elf.STB_LOCAL, elf.STT_FUNC), Shndx: 1, Value: codeAt, Size: 4},
	}))
	copy(file[namesAt:], "\x00_ZN4Node2inEj\x00")
	copy(file[sectionsAt:], encode(t, []elf.Section64{
		{},
		{Type: uint32(elf.SHT_SYMTAB), Off: symbolsAt, Size: 48, Link: 2},
		{Type: uint32(elf.SHT_STRTAB), Off: namesAt, Size: 16},
	}))
	path := filepath.Join(t.TempDir(), "lib.so")
	if err := os.WriteFile(path, file, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		path       string
		offset     uint64
		code, want string
	}{
		{path, codeAt + 1, "\x48\x89", "Node::in(unsigned int)"},
		{path, codeAt + 1, "\x48\x8b", ""}, // another build
		{path, codeAt + 4, "\x00", ""},
		{filepath.Dir(path), codeAt, "", ""},
	} {
		if got := FunctionInFile(c.path, c.offset, c.code); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
