package core

import (
	"fmt"
	"iter"
	"slices"

	"github.com/replay/replay/core/internal/objfile"
)

// ErrNoSymbol is wrapped by the error for a name that a module does not export.
var ErrNoSymbol = objfile.ErrNoSymbol

// A Symbol is a named function or variable of a module.
type Symbol struct {
	Name    string
	Address Address
	Size    uint64
}

// Lookup returns the address of a symbol that the module exports.
func (m *Module) Lookup(name string) (Address, error) {
	s, err := m.Symbol(name)
	return s.Address, err
}

// Symbol is like Lookup, and also gives the symbol's size.
func (m *Module) Symbol(name string) (Symbol, error) {
	o, err := m.object()
	if err != nil {
		return Symbol{}, err
	}
	s, err := o.Export(name)
	if err != nil {
		return Symbol{}, fmt.Errorf("%s in %q: %w", name, m.Name(), err)
	}
	return Symbol(s), nil
}

// FunctionsAt returns the function that covers each address, for those that have one. It prefers
// exported names, and then tries the symbol table of the module's file. A packed core keeps
// nothing of either table.
func (m *Module) FunctionsAt(addresses []Address) map[Address]Symbol {
	found := map[Address]Symbol{}
	o, err := m.object()
	if err != nil || len(addresses) == 0 {
		return found
	}
	sorted := slices.Compact(slices.Sorted(slices.Values(addresses)))
	cover(found, sorted, o.Functions(sorted))
	if len(found) == len(sorted) {
		return found
	}
	if file := m.file.backing().file; file != nil {
		cover(found, sorted, file.Functions(m.Base, sorted))
	}
	return found
}

// cover adds to found the first of the functions that covers each of the sorted addresses.
func cover(found map[Address]Symbol, sorted []Address, functions iter.Seq[objfile.Function]) {
	for f := range functions {
		if f.Start > sorted[len(sorted)-1] {
			continue
		}
		first, _ := slices.BinarySearch(sorted, f.Start)
		for _, a := range sorted[first:] {
			if uint64(a-f.Start) >= f.Size {
				break
			}
			if _, done := found[a]; !done {
				found[a] = Symbol{Name: f.Name(), Address: f.Start, Size: f.Size}
			}
		}
		if len(found) == len(sorted) {
			return
		}
	}
}

// Variable returns the address of a variable that only the symbol table of the module's file names.
// A packed core does not keep it.
func (m *Module) Variable(name string) (Address, bool) {
	file := m.file.backing().file
	if file == nil {
		return 0, false
	}
	return file.Variable(m.Base, name)
}
