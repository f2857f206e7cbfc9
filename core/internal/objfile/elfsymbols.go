package objfile

import (
	"debug/elf"
	"iter"

	"github.com/replay/replay/core/internal/source"
)

// An elfSymbol is an entry of .symtab or .dynsym.
type elfSymbol struct {
	name    uint32
	value   source.Address
	size    uint64
	kind    elf.SymType
	defined bool
}

func (h *elfHeaders) symbolSize() int { return 8 + 2*h.WordSize }

func (h *elfHeaders) symbol(b []byte) elfSymbol {
	info := b[4:]
	if h.WordSize == 4 {
		info = b[12:]
	}
	return elfSymbol{
		name:    h.Order.Uint32(b),
		value:   source.Address(h.Word(b, 1)),
		size:    h.Word(b, 2),
		kind:    elf.ST_TYPE(info[0]),
		defined: info[2]|info[3] != 0,
	}
}

// symbols yields the entries of a table that define something of one kind.
func (h *elfHeaders) symbols(table []byte, kind elf.SymType) iter.Seq[elfSymbol] {
	return func(yield func(elfSymbol) bool) {
		for b := table; len(b) >= h.symbolSize(); b = b[h.symbolSize():] {
			if s := h.symbol(b); s.kind == kind && s.defined && !yield(s) {
				return
			}
		}
	}
}

// functions yields the functions of a table, whose strings name reads.
func (h *elfHeaders) functions(table []byte, bias source.Address, name func(uint32) string) iter.Seq[Function] {
	return func(yield func(Function) bool) {
		var current elfSymbol
		currentName := func() string { return name(current.name) }
		for current = range h.symbols(table, elf.STT_FUNC) {
			if !yield(Function{Start: bias + current.value, Size: current.size, Name: currentName}) {
				return
			}
		}
	}
}
