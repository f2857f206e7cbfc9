package unwind

import (
	"debug/elf"
	"os"
	"slices"
)

// FunctionInFile is [Locate] with no image: it names the code at an offset from a library's base.
// It returns "" unless the file holds the given instructions there, as another build would not.
func FunctionInFile(path string, offset uint64, instructions string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // opening a pipe could block
		return ""
	}
	library, err := elf.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = library.Close() }()
	if !slices.ContainsFunc(library.Progs, func(p *elf.Prog) bool {
		found := make([]byte, len(instructions))
		_, err := p.ReadAt(found, int64(offset-p.Vaddr))
		return p.Type == elf.PT_LOAD && err == nil && string(found) == instructions
	}) {
		return ""
	}
	symbols, _ := library.Symbols() // a stripped library has none
	for _, s := range symbols {
		if elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Section != elf.SHN_UNDEF && offset-s.Value < s.Size {
			return demangled(s.Name)
		}
	}
	return ""
}
