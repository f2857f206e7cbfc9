package hotspot

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
)

// Member is one field of an object, for a person to read.
type Member struct {
	layout.Field
	Value   string // a number or an address; for a structure, where it lies
	Meaning string // the name of the symbol, class or method that it points to
	Err     error  // why there is no value
}

// Inspect reads every instance field of an object, those of its supertypes too,
// in memory order. At address 0 it reads the static fields.
func (vm *VM) Inspect(t *layout.Type, at core.Address) []Member {
	var members []Member
	for owner := t; owner != nil; owner = owner.Super {
		object := vm.At(owner.Name, at)
		for _, f := range owner.Fields {
			if f.Static != (at == 0) {
				continue
			}
			m := Member{Field: f}
			m.Err = layout.Try(func() { m.Value, m.Meaning = vm.inspect(f, object.AddressOf(f.Name)) })
			members = append(members, m)
		}
	}
	slices.SortStableFunc(members, func(a, b Member) int { return int(a.Offset - b.Offset) })
	return members
}

func (vm *VM) inspect(f layout.Field, at core.Address) (value, meaning string) {
	ctype := strings.TrimPrefix(f.CType, "const ")
	switch {
	case f.Width() == 0:
		return fmt.Sprintf("(at %v)", at), ""
	case slices.Contains([]string{"int", "jint", "intx", "jlong", "short", "long", "jbyte"}, ctype):
		return strconv.FormatInt(vm.Int(at, f.Width()), 10), ""
	case f.Width() < vm.Image.PointerSize || ctype == "size_t":
		return strconv.FormatUint(vm.Uint(at, f.Width()), 10), ""
	}
	pointer := core.Address(vm.Uint(at, f.Width()))
	// A pointer that cannot be followed is still a value.
	Leads(func() {
		switch ctype {
		case "Symbol*":
			meaning = vm.Symbol(pointer)
		case "Klass*", "InstanceKlass*":
			meaning = vm.ClassAt(pointer).Name()
		case "Method*":
			meaning = vm.MethodAt(pointer).Ref().String()
		}
	})
	return pointer.String(), meaning
}
