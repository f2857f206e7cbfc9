package objfile

import (
	"debug/elf"
	"errors"
	"fmt"
	"iter"

	"github.com/replay/replay/core/internal/source"
)

const maxHashChain = 1 << 16

// An exportTable locates the dynamic symbols of an object in memory.
type exportTable struct {
	*ELF
	symbols, names    source.Address
	gnuHash, sysvHash source.Address
}

func (o *ELF) readExportTable() (*exportTable, error) {
	entries, err := o.dynamicEntries()
	if err != nil {
		return nil, fmt.Errorf("dynamic section: %w", err)
	}
	t := &exportTable{
		ELF:      o,
		symbols:  o.relocated(entries[elf.DT_SYMTAB]),
		names:    o.relocated(entries[elf.DT_STRTAB]),
		gnuHash:  o.relocated(entries[elf.DT_GNU_HASH]),
		sysvHash: o.relocated(entries[elf.DT_HASH]),
	}
	if t.symbols == 0 || t.names == 0 || t.gnuHash == 0 && t.sysvHash == 0 {
		return nil, errors.New("the dynamic section is damaged: it names no symbol table")
	}
	return t, nil
}

// Export looks a name up among the dynamic symbols.
func (o *ELF) Export(name string) (Symbol, error) {
	t, err := o.exports()
	switch {
	case err != nil:
		return Symbol{}, err
	case t.gnuHash == 0:
		return t.lookupSysV(name)
	}
	return t.lookupGNU(name)
}

// Functions yields the functions among the dynamic symbols.
func (o *ELF) Functions(sorted []source.Address) iter.Seq[Function] {
	t, err := o.exports()
	if err != nil {
		return func(func(Function) bool) {}
	}
	return o.headers.functions(t.peekAll(), o.bias, sorted, func(offset uint32) string {
		name, _ := o.memory.PeekCString(t.names+source.Address(offset), maxSymbolName) // "" if absent
		return name
	})
}

// entry reads the i'th 32-bit value of a hash table.
func (t *exportTable) entry(table source.Address, i uint32) (uint32, error) {
	b, err := t.memory.Read(table+4*source.Address(i), 4)
	if err != nil {
		return 0, err
	}
	return t.headers.Order.Uint32(b), nil
}

func (t *exportTable) lookupGNU(name string) (Symbol, error) {
	hash := uint32(5381)
	for _, c := range []byte(name) {
		hash = hash*33 + uint32(c)
	}
	head, err := t.memory.Read(t.gnuHash, 12)
	if err != nil {
		return Symbol{}, err
	}
	order := t.headers.Order
	bucketCount, firstHashed, bloomWords := order.Uint32(head), order.Uint32(head[4:]), order.Uint32(head[8:])
	if bucketCount == 0 {
		return Symbol{}, ErrNoSymbol
	}
	buckets := t.gnuHash + 16 + source.Address(bloomWords)*source.Address(t.headers.WordSize)
	first, err := t.entry(buckets, hash%bucketCount)
	if err != nil {
		return Symbol{}, err
	}
	for i := first; first != 0 && i-first < maxHashChain; i++ {
		link, err := t.entry(buckets+4*source.Address(bucketCount), i-firstHashed)
		if err != nil {
			return Symbol{}, err
		}
		if link|1 == hash|1 {
			if s, err := t.match(i, name); !errors.Is(err, ErrNoSymbol) {
				return s, err
			}
		}
		if link&1 != 0 {
			break
		}
	}
	return Symbol{}, ErrNoSymbol
}

func (t *exportTable) lookupSysV(name string) (Symbol, error) {
	var hash uint32
	for _, c := range []byte(name) {
		hash = hash<<4 + uint32(c)
		hash = (hash ^ hash>>24&0xf0) & 0x0fffffff
	}
	bucketCount, err := t.entry(t.sysvHash, 0)
	if err != nil {
		return Symbol{}, err
	}
	if bucketCount == 0 {
		return Symbol{}, ErrNoSymbol
	}
	slot := hash % bucketCount
	for range maxHashChain {
		i, err := t.entry(t.sysvHash+8, slot)
		if err != nil {
			return Symbol{}, err
		}
		if i == 0 {
			break
		}
		if s, err := t.match(i, name); !errors.Is(err, ErrNoSymbol) {
			return s, err
		}
		slot = bucketCount + i
	}
	return Symbol{}, ErrNoSymbol
}

// match returns the i'th symbol if it defines name.
func (t *exportTable) match(i uint32, name string) (Symbol, error) {
	h := t.headers
	b, err := t.memory.Read(t.symbols+source.Address(i)*source.Address(h.symbolSize()), h.symbolSize())
	if err != nil {
		return Symbol{}, err
	}
	s := h.symbol(b)
	found, err := t.memory.CString(t.names+source.Address(s.name), maxSymbolName)
	if err != nil {
		return Symbol{}, err
	}
	if found != name || !s.defined {
		return Symbol{}, ErrNoSymbol
	}
	return Symbol{Name: name, Address: t.bias + s.value, Size: s.size}, nil
}

// peekAll returns the entries of the dynamic symbol table, whose length only
// the hash tables tell. It returns nil if any of that is absent.
func (t *exportTable) peekAll() []byte {
	const maxSymbols = 1 << 22
	entry := func(a source.Address) uint32 {
		b, err := t.memory.Peek(a, 4)
		if err != nil {
			return maxSymbols + 1 // ends a chain, and fails the limit
		}
		return t.headers.Order.Uint32(b)
	}
	var count uint32
	if t.gnuHash == 0 {
		count = entry(t.sysvHash + 4)
	} else {
		bucketCount, firstHashed := entry(t.gnuHash), entry(t.gnuHash+4)
		buckets := t.gnuHash + 16 + source.Address(entry(t.gnuHash+8))*source.Address(t.headers.WordSize)
		for i := source.Address(0); i < source.Address(bucketCount) && max(count, bucketCount) <= maxSymbols; i++ {
			count = max(count, entry(buckets+4*i))
		}
		chains := buckets + 4*source.Address(bucketCount)
		for count <= maxSymbols && entry(chains+4*source.Address(count-firstHashed))&1 == 0 {
			count++
		}
		count++
	}
	if count > maxSymbols {
		return nil
	}
	b, _ := t.memory.Peek(t.symbols, int(count)*t.headers.symbolSize())
	return b
}
