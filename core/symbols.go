package core

import (
	"debug/elf"
	"errors"
	"fmt"
)

// ErrNoSymbol is wrapped by the error for a name that a module does not export.
var ErrNoSymbol = errors.New("no such dynamic symbol")

const (
	maxDynamicEntries = 4096
	maxHashChain      = 1 << 16
	maxSymbolName     = 1 << 16
)

// A Symbol is a named function or variable of a module.
type Symbol struct {
	Name    string
	Address Address
	Size    uint64
}

// A symbolTable locates the dynamic symbols of a module in memory.
type symbolTable struct {
	image             *Image
	bias              Address
	symbols, names    Address
	gnuHash, sysvHash Address
}

// Lookup returns the address of a symbol that the module exports.
func (m *Module) Lookup(name string) (Address, error) {
	s, err := m.Symbol(name)
	return s.Address, err
}

// Symbol is like Lookup, and also gives the symbol's size.
func (m *Module) Symbol(name string) (Symbol, error) {
	t, err := m.symbols()
	if err != nil {
		return Symbol{}, err
	}
	lookup := t.lookupGNU
	if t.gnuHash == 0 {
		lookup = t.lookupSysV
	}
	s, err := lookup(name)
	if err != nil {
		return Symbol{}, fmt.Errorf("%s in %q: %w", name, m.Name(), err)
	}
	return s, nil
}

// dynamicEntries reads a dynamic section.
func (f format) dynamicEntries(a Address, read func(Address, int) ([]byte, error)) (map[elf.DynTag]Address, error) {
	entries := map[elf.DynTag]Address{}
	for i := range maxDynamicEntries {
		b, err := read(a.Add(int64(2*i*f.wordSize)), 2*f.wordSize)
		if err != nil {
			return nil, err
		}
		tag := elf.DynTag(f.word(b, 0))
		if tag == elf.DT_NULL {
			break
		}
		entries[tag] = Address(f.word(b, 1))
	}
	return entries, nil
}

// relocated returns the address that a dynamic entry means. Some loaders add
// the bias in place and some do not.
func relocated(value, base, bias Address) Address {
	if value != 0 && value < base {
		return value + bias
	}
	return value
}

func (m *Module) readSymbolTable() (*symbolTable, error) {
	start, _, err := m.Program(elf.PT_DYNAMIC)
	if err != nil {
		return nil, err
	}
	bias, err := m.loadBias()
	if err != nil {
		return nil, err
	}
	entries, err := m.image.format().dynamicEntries(start, m.image.Read)
	if err != nil {
		return nil, fmt.Errorf("dynamic section of %q: %w", m.Name(), err)
	}
	at := func(tag elf.DynTag) Address { return relocated(entries[tag], m.Base, bias) }
	t := &symbolTable{m.image, bias, at(elf.DT_SYMTAB), at(elf.DT_STRTAB), at(elf.DT_GNU_HASH), at(elf.DT_HASH)}
	if t.symbols == 0 || t.names == 0 || t.gnuHash == 0 && t.sysvHash == 0 {
		return nil, fmt.Errorf("the dynamic section of %q is damaged: it names no symbol table", m.Name())
	}
	return t, nil
}

// entry reads the i'th 32-bit value of a hash table.
func (t *symbolTable) entry(table Address, i uint32) (uint32, error) {
	b, err := t.image.Read(table+4*Address(i), 4)
	if err != nil {
		return 0, err
	}
	return t.image.ByteOrder.Uint32(b), nil
}

func (t *symbolTable) lookupGNU(name string) (Symbol, error) {
	hash := uint32(5381)
	for _, c := range []byte(name) {
		hash = hash*33 + uint32(c)
	}
	head, err := t.image.Read(t.gnuHash, 12)
	if err != nil {
		return Symbol{}, err
	}
	order := t.image.ByteOrder
	bucketCount, firstHashed, bloomWords := order.Uint32(head), order.Uint32(head[4:]), order.Uint32(head[8:])
	if bucketCount == 0 {
		return Symbol{}, ErrNoSymbol
	}
	buckets := t.gnuHash + 16 + Address(bloomWords)*Address(t.image.PointerSize)
	first, err := t.entry(buckets, hash%bucketCount)
	if err != nil {
		return Symbol{}, err
	}
	for i := first; first != 0 && i-first < maxHashChain; i++ {
		link, err := t.entry(buckets+4*Address(bucketCount), i-firstHashed)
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

func (t *symbolTable) lookupSysV(name string) (Symbol, error) {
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
func (t *symbolTable) match(i uint32, name string) (Symbol, error) {
	f := t.image.format()
	b, err := t.image.Read(t.symbols+Address(i)*Address(f.symbolSize()), f.symbolSize())
	if err != nil {
		return Symbol{}, err
	}
	s := f.symbol(b)
	found, err := t.image.CString(t.names+Address(s.name), maxSymbolName)
	if err != nil {
		return Symbol{}, err
	}
	if found != name || !s.defined {
		return Symbol{}, ErrNoSymbol
	}
	return Symbol{name, t.bias + s.value, s.size}, nil
}

type symbolEntry struct {
	name    uint32
	value   Address
	size    uint64
	kind    elf.SymType
	defined bool
}

func (f format) symbolSize() int { return 8 + 2*f.wordSize }

func (f format) symbol(b []byte) symbolEntry {
	info := b[4:]
	if f.wordSize == 4 {
		info = b[12:]
	}
	return symbolEntry{f.order.Uint32(b), Address(f.word(b, 1)), f.word(b, 2), elf.ST_TYPE(info[0]), info[2]|info[3] != 0}
}
