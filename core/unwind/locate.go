package unwind

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/replay/replay/core"
)

// A Location says whose code an address is in.
type Location struct {
	PC             core.Address
	Module         *core.Module // nil if the address is in none
	Offset         uint64       // from the module's base
	Function       string       // demangled; "" if no symbol covers the address
	FunctionOffset uint64
}

// String formats the location as an hs_err file does.
func (l Location) String() string {
	switch {
	case l.Module == nil:
		return fmt.Sprintf("0x%016x", uint64(l.PC))
	case l.Function == "":
		return fmt.Sprintf("[%s+%#x]", l.Module.Name(), l.Offset)
	}
	return fmt.Sprintf("[%s+%#x]  %s+%#x", l.Module.Name(), l.Offset, l.Function, l.FunctionOffset)
}

// Locate names the code at each address, with one pass over each module's
// symbols. A packed core keeps the names that were found, and no symbol table.
func Locate(im *core.Image, pcs ...core.Address) []Location {
	wanted := map[*core.Module][]core.Address{}
	locations := make([]Location, len(pcs))
	for i, pc := range pcs {
		locations[i].PC = pc
		if m := im.ModuleAt(pc); m != nil {
			locations[i].Module, locations[i].Offset = m, uint64(pc-m.Base)
			if _, known := im.Note(noteName(pc)); !known {
				wanted[m] = append(wanted[m], pc)
			}
		}
	}
	for m, addresses := range wanted {
		for pc, s := range m.FunctionsAt(addresses) {
			im.SetNote(noteName(pc), fmt.Appendf(nil, "%d %s", uint64(pc-s.Address), demangled(s.Name)))
		}
	}
	for i, pc := range pcs {
		note, _ := im.Note(noteName(pc))
		offset, name, _ := strings.Cut(string(note), " ")
		if n, err := strconv.ParseUint(offset, 10, 64); err == nil && locations[i].Module != nil {
			locations[i].Function, locations[i].FunctionOffset = name, n
		}
	}
	return locations
}

func noteName(pc core.Address) string { return "function at " + pc.String() }

func demangled(name string) string {
	const maxMangled, maxLengthLog2 = 4096, 14 // a short name can expand exponentially
	if len(name) > maxMangled {
		return name[:maxMangled]
	}
	return demangle.Filter(name, demangle.NoRust, demangle.MaxLength(maxLengthLog2))
}
