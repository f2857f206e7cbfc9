package elfcore

import (
	"cmp"
	"debug/elf"
	"slices"

	"github.com/replay/replay/core/internal/elfwire"
	"github.com/replay/replay/core/internal/objfile"
	"github.com/replay/replay/core/internal/source"
)

const (
	maxLoadedObjects = 1 << 16
	maxPath          = 4096
)

// An inference finds the modules of a dump with no NT_FILE: qemu-user writes none, and one from
// gcore loses it when cut. It goes by the dynamic loader's list and the ELF headers in memory.
type inference struct {
	elfwire.Format
	memory *source.Space
	auxv   map[uint64]source.Address
}

// A loadedObject is a program or library that was found in memory.
type loadedObject struct {
	path string
	base source.Address
	last source.Address // some address in its last mapping
}

func (in inference) fileRanges() []source.FileRange {
	// The sort is stable, so the loader's path wins over a name from a header.
	objects := append(in.loaderObjects(), in.headedObjects()...)
	slices.SortStableFunc(objects, func(a, b loadedObject) int { return cmp.Compare(a.base, b.base) })
	objects = slices.CompactFunc(objects, func(a, b loadedObject) bool { return a.base == b.base })
	var ranges []source.FileRange
	for i, o := range objects {
		limit := ^source.Address(0)
		if i+1 < len(objects) {
			limit = objects[i+1].base
		}
		for _, s := range in.memory.From(o.base) {
			start, end := max(s.Start, o.base), min(s.End, limit)
			if s.Start > o.last || start >= limit {
				break
			}
			if start < end {
				r := source.FileRange{Start: start, End: end, Offset: uint64(start - o.base), Path: o.path}
				ranges = append(ranges, r)
			}
		}
	}
	return ranges
}

func (in inference) path(a source.Address) string {
	s, _ := source.GatherString(a, maxPath, in.memory.Piece) // "" if absent
	return s
}

func (in inference) address(b []byte, i int) source.Address { return source.Address(in.Word(b, i)) }

// loaderObjects walks the link map.
func (in inference) loaderObjects() []loadedObject {
	const biasWord, nameWord, dynamicWord, nextWord = 0, 1, 2, 3
	var objects []loadedObject
	seen := map[source.Address]bool{}
	for entry := in.firstLinkMapEntry(); entry != 0 && !seen[entry] && len(seen) < maxLoadedObjects; {
		b, err := in.memory.Peek(entry, 4*in.WordSize)
		if err != nil {
			break
		}
		o := loadedObject{
			path: in.path(in.address(b, nameWord)),
			base: in.address(b, biasWord),
			last: in.address(b, dynamicWord),
		}
		if len(seen) == 0 { // the program, which may be linked at a fixed address
			o.path, o.base = in.path(in.auxv[auxProgramPath]), in.auxv[auxProgramHeaders]&^(source.PageSize-1)
		}
		if o.path != "" && o.base < o.last && in.memory.At(o.base) != nil {
			objects = append(objects, o)
		}
		seen[entry] = true
		entry = in.address(b, nextWord)
	}
	return objects
}

// firstLinkMapEntry finds struct r_debug in the loader's data by its last
// field, the loader's own address. The usual way to it, through the program's
// headers, is closed because qemu leaves those out.
func (in inference) firstLinkMapEntry() source.Address {
	const loaderSize, mapWord, baseWord = 4 << 20, 1, 4
	base := in.auxv[auxLoaderBase]
	if base == 0 {
		return 0
	}
	for _, s := range in.memory.From(base) {
		if s.Start >= base+loaderSize {
			break
		}
		if s.Flags&elf.PF_W == 0 {
			continue
		}
		b, _ := in.memory.Peek(s.Start, int(min(s.Present, loaderSize)))
		for ; len(b) > (baseWord+1)*in.WordSize; b = b[in.WordSize:] {
			version, first := in.Order.Uint32(b), in.address(b, mapWord)
			if in.address(b, baseWord) == base && (version == 1 || version == 2) && in.memory.At(first) != nil {
				return first
			}
		}
	}
	return 0
}

// headedObjects finds the segments that begin with an ELF header.
func (in inference) headedObjects() []loadedObject {
	var objects []loadedObject
	for _, s := range in.memory.Segments {
		if len(objects) == maxLoadedObjects {
			break
		}
		if magic, _ := in.memory.Peek(s.Start, len(elf.ELFMAG)); !elfwire.IsELF(magic) {
			continue
		}
		o, err := objfile.LoadELF(objfile.Held(in.memory), objfile.Mapping{Format: in.Format.Format, Base: s.Start})
		if err != nil {
			continue
		}
		found := loadedObject{base: s.Start, last: o.LastFileByte()}
		if o.ProgramHeaders() == in.auxv[auxProgramHeaders] {
			found.path = in.path(in.auxv[auxProgramPath])
		} else {
			found.path = o.SharedName()
		}
		if found.path != "" {
			objects = append(objects, found)
		}
	}
	return objects
}
