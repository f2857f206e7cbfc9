package core

import (
	"cmp"
	"debug/elf"
	"slices"
)

// A dump from qemu-user has no NT_FILE, and one from gcore loses it when cut.
// The modules are then inferred from the dynamic loader's list and from the
// ELF headers in memory.

const (
	maxLoadedObjects = 1 << 16
	maxPath          = 4096
)

// A loadedObject is a program or library that was found in memory.
type loadedObject struct {
	path string
	base Address
	last Address // some address in its last mapping
}

func (im *Image) inferFileRanges() []fileRange {
	// The sort is stable, so the loader's path wins over a name from a header.
	objects := append(im.loaderObjects(), im.headedObjects()...)
	slices.SortStableFunc(objects, func(a, b loadedObject) int { return cmp.Compare(a.base, b.base) })
	objects = slices.CompactFunc(objects, func(a, b loadedObject) bool { return a.base == b.base })
	var ranges []fileRange
	for i, o := range objects {
		limit := ^Address(0)
		if i+1 < len(objects) {
			limit = objects[i+1].base
		}
		for _, s := range im.segments[max(0, im.segmentIndex(o.base)):] {
			start, end := max(s.Start, o.base), min(s.End, limit)
			if s.Start > o.last || start >= limit {
				break
			}
			if start < end {
				ranges = append(ranges, fileRange{start, end, uint64(start - o.base), o.path})
			}
		}
	}
	return ranges
}

func (im *Image) heldString(a Address) string {
	s, _ := cStringFrom(a, maxPath, im.heldOrFault) // "" if absent
	return s
}

// loaderObjects walks the link map.
func (im *Image) loaderObjects() []loadedObject {
	const biasWord, nameWord, dynamicWord, nextWord = 0, 1, 2, 3
	f := im.format()
	var objects []loadedObject
	seen := map[Address]bool{}
	for entry := im.firstLinkMapEntry(); entry != 0 && !seen[entry] && len(seen) < maxLoadedObjects; {
		b, err := im.peekHeld(entry, 4*f.wordSize)
		if err != nil {
			break
		}
		o := loadedObject{im.heldString(Address(f.word(b, nameWord))), Address(f.word(b, biasWord)), Address(f.word(b, dynamicWord))}
		if len(seen) == 0 { // the program, which may be linked at a fixed address
			o.path, o.base = im.heldString(im.auxv[auxProgramPath]), im.auxv[auxProgramHeaders]&^(pageSize-1)
		}
		if o.path != "" && o.base < o.last && im.segmentAt(o.base) != nil {
			objects = append(objects, o)
		}
		seen[entry] = true
		entry = Address(f.word(b, nextWord))
	}
	return objects
}

// firstLinkMapEntry finds struct r_debug in the loader's data by its last
// field, the loader's own address. The usual way to it, through the program's
// headers, is closed because qemu leaves those out.
func (im *Image) firstLinkMapEntry() Address {
	const loaderSize, mapWord, baseWord = 4 << 20, 1, 4
	f, base := im.format(), im.auxv[auxLoaderBase]
	if base == 0 {
		return 0
	}
	for _, s := range im.segments[max(0, im.segmentIndex(base)):] {
		if s.Start >= base+loaderSize {
			break
		}
		if s.Flags&elf.PF_W == 0 {
			continue
		}
		b, _ := im.peekHeld(s.Start, int(min(s.Present, loaderSize)))
		for ; len(b) > (baseWord+1)*f.wordSize; b = b[f.wordSize:] {
			version, first := f.order.Uint32(b), Address(f.word(b, mapWord))
			if Address(f.word(b, baseWord)) == base && (version == 1 || version == 2) && im.segmentAt(first) != nil {
				return first
			}
		}
	}
	return 0
}

// headedObjects finds the segments that begin with an ELF header.
func (im *Image) headedObjects() []loadedObject {
	var objects []loadedObject
	for _, s := range im.segments {
		if len(objects) == maxLoadedObjects {
			break
		}
		if magic, _ := im.peekHeld(s.Start, len(elf.ELFMAG)); !isELF(magic) {
			continue
		}
		o, err := parseObject(func(offset uint64, n int) ([]byte, error) { return im.peekHeld(s.Start+Address(offset), n) })
		if err != nil || o.format != im.format() {
			continue
		}
		found := loadedObject{path: im.objectName(o, s.Start), base: s.Start}
		for _, p := range o.programs {
			if p.kind == elf.PT_LOAD {
				found.last = max(found.last, s.Start-o.linkedBase()+p.address+Address(max(p.fileSize, 1)-1))
			}
		}
		if found.path != "" {
			objects = append(objects, found)
		}
	}
	return objects
}

// objectName returns the program's path or a library's DT_SONAME.
func (im *Image) objectName(o *object, base Address) string {
	if base+Address(o.programOffset) == im.auxv[auxProgramHeaders] {
		return im.heldString(im.auxv[auxProgramPath])
	}
	bias := base - o.linkedBase()
	dynamic, ok := o.find(elf.PT_DYNAMIC)
	if !ok {
		return ""
	}
	entries, err := o.dynamicEntries(bias+dynamic.address, im.peekHeld)
	if err != nil || entries[elf.DT_SONAME] == 0 {
		return ""
	}
	return im.heldString(relocated(entries[elf.DT_STRTAB], base, bias) + entries[elf.DT_SONAME])
}
