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

// Locate names the code of each frame, with one pass over each module's
// symbols. A packed core keeps the names that were found, and no symbol table.
func Locate(im *core.Image, frames ...Frame) []Location {
	wanted := map[*core.Module][]core.Address{}
	locations := make([]Location, len(frames))
	for i, f := range frames {
		locations[i].PC = f.PC
		if m := im.ModuleAt(f.inside()); m != nil {
			locations[i].Module, locations[i].Offset = m, uint64(f.PC-m.Base)
			if name, _ := f.noted(im); name == "" {
				wanted[m] = append(wanted[m], f.inside())
			}
		}
	}
	for m, addresses := range wanted {
		for pc, s := range m.FunctionsAt(addresses) {
			im.SetNote(noteName(pc), fmt.Appendf(nil, "%d %s", uint64(pc-s.Address), demangled(s.Name)))
		}
	}
	for i, f := range frames {
		if locations[i].Module != nil {
			locations[i].Function, locations[i].FunctionOffset = f.noted(im)
		}
	}
	return locations
}

// inside returns an address in the frame's function. A call that does not return may be the last
// instruction of that, so that the return address is the start of the next.
func (f Frame) inside() core.Address {
	if f.Calling {
		return f.PC - 1
	}
	return f.PC
}

// noted returns the frame's function and the offset of its pc there, if a note gives them.
func (f Frame) noted(im *core.Image) (function string, offset uint64) {
	for _, at := range []core.Address{f.inside(), f.PC} { // a packed core may have the note under either
		note, _ := im.Note(noteName(at))
		number, name, _ := strings.Cut(string(note), " ")
		into, err := strconv.ParseUint(number, 10, 64)
		if start := at - core.Address(into); err == nil && start <= f.inside() {
			return name, uint64(f.PC - start)
		}
	}
	return "", 0
}

func noteName(pc core.Address) string { return "function at " + pc.String() }

func demangled(name string) string {
	const maxMangled, maxLengthLog2 = 4096, 14 // a short name can expand exponentially
	if len(name) > maxMangled {
		return name[:maxMangled]
	}
	return demangle.Filter(name, demangle.NoRust, demangle.MaxLength(maxLengthLog2))
}
