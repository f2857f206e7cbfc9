package core

import (
	"bytes"
	"debug/elf"
	"slices"
)

// FunctionsAt returns the function that covers each address, for those that
// have one. Like a JVM's crash report, it prefers exported names, and then tries
// the symbol table of the module's file. A packed core keeps nothing of either table.
func (m *Module) FunctionsAt(addresses []Address) map[Address]Symbol {
	found := map[Address]Symbol{}
	bias, err := m.loadBias()
	if err != nil {
		return found
	}
	sorted := slices.Compact(slices.Sorted(slices.Values(addresses)))
	f := m.image.format()
	search := func(table []byte, name func(offset uint32) string) {
		for ; len(table) >= f.symbolSize() && len(found) < len(sorted); table = table[f.symbolSize():] {
			s := f.symbol(table)
			start := bias + s.value
			if s.kind != elf.STT_FUNC || !s.defined || start > sorted[len(sorted)-1] {
				continue
			}
			for i, _ := slices.BinarySearch(sorted, start); i < len(sorted) && uint64(sorted[i]-start) < s.size; i++ {
				if _, done := found[sorted[i]]; !done {
					found[sorted[i]] = Symbol{name(s.name), start, s.size}
				}
			}
		}
	}
	if t, err := m.symbols(); err == nil {
		search(t.peekAll(), func(offset uint32) string {
			name, _ := m.image.PeekCString(t.names+Address(offset), maxSymbolName) // "" if absent
			return name
		})
	}
	if len(found) < len(sorted) {
		table, names := m.backing().symbolSections()
		search(table, func(offset uint32) string { return cString(names[min(uint64(offset), uint64(len(names))):]) })
	}
	return found
}

// Variable returns the address of a variable that only the symbol table of the module's file names.
// A packed core does not keep it.
func (m *Module) Variable(name string) (Address, bool) {
	bias, err := m.loadBias()
	if err != nil {
		return 0, false
	}
	f, wanted := m.image.format(), []byte(name+"\x00")
	for table, names := m.backing().symbolSections(); len(table) >= f.symbolSize(); table = table[f.symbolSize():] {
		if s := f.symbol(table); s.kind == elf.STT_OBJECT && s.defined && bytes.HasPrefix(names[min(uint64(s.name), uint64(len(names))):], wanted) {
			return bias + s.value, true
		}
	}
	return 0, false
}

// peekAll returns the entries of the dynamic symbol table, whose length only
// the hash tables tell. It returns nil if any of that is absent.
func (t *symbolTable) peekAll() []byte {
	const maxSymbols = 1 << 22
	im := t.image
	entry := func(a Address) uint32 {
		b, err := im.Peek(a, 4)
		if err != nil {
			return maxSymbols + 1 // ends a chain, and fails the limit
		}
		return im.ByteOrder.Uint32(b)
	}
	var count uint32
	if t.gnuHash == 0 {
		count = entry(t.sysvHash + 4)
	} else {
		bucketCount, firstHashed := entry(t.gnuHash), entry(t.gnuHash+4)
		buckets := t.gnuHash + 16 + Address(entry(t.gnuHash+8))*Address(im.PointerSize)
		for i := Address(0); i < Address(bucketCount) && max(count, bucketCount) <= maxSymbols; i++ {
			count = max(count, entry(buckets+4*i))
		}
		for chains := buckets + 4*Address(bucketCount); count <= maxSymbols && entry(chains+4*Address(count-firstHashed))&1 == 0; {
			count++
		}
		count++
	}
	if count > maxSymbols {
		return nil
	}
	b, _ := im.Peek(t.symbols, int(count)*im.format().symbolSize())
	return b
}

// symbolSections returns .symtab and its strings, or nils.
func (f *backingFile) symbolSections() (table, names []byte) {
	o := f.object
	if o == nil {
		return nil, nil
	}
	section := func(i uint64) (kind elf.SectionType, link uint64, data []byte) {
		b, ok := slice(f.data, o.sectionOffset+i*uint64(o.sectionSize()), uint64(o.sectionSize()))
		if !ok {
			return elf.SHT_NULL, 0, nil
		}
		data, _ = slice(f.data, o.word(b[8:], 2), o.word(b[8:], 3))
		return elf.SectionType(o.order.Uint32(b[4:])), uint64(o.order.Uint32(b[o.sectionInfoOffset()-4:])), data
	}
	for i := range uint64(o.sectionCount) {
		if kind, link, data := section(i); kind == elf.SHT_SYMTAB {
			_, _, names = section(link)
			return data, names
		}
	}
	return nil, nil
}
