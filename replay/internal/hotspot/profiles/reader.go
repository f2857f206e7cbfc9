package profiles

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/hotspot/rebuild"
	"github.com/replay/replay/replay/internal/profile"
	"github.com/replay/replay/replay/mdo"
)

// reader makes one listing.
type reader struct {
	vm      *hotspot.VM
	shape   mdo.Shape
	listing *profile.Listing

	gaps       layout.Gaps
	classNames map[uint64]string
	pools      rebuild.Pools

	notesExceptions bool // see [profile.Data]
}

// newReader must be called inside [layout.Try].
func newReader(vm *hotspot.VM) *reader {
	r := &reader{
		vm: vm, shape: vm.ProfileShape(), listing: &profile.Listing{},
		classNames: map[uint64]string{}, pools: rebuild.Pools{},
	}
	layout.Optional(func() { r.notesExceptions = vm.BoolFlagOr("EnableJVMCI", false) })
	return r
}

// attempt lists a part as missing the first time that it fails.
func (r *reader) attempt(part layout.Part, walk func()) { r.note(part, layout.Try(walk)) }

func (r *reader) note(part layout.Part, err error) {
	if !r.gaps.Note(part, err) && r.gaps.Of(part).Failed == 1 {
		r.listing.Missing = append(r.listing.Missing, r.gaps.Of(part))
	}
}

func (r *reader) explain(format string, args ...any) {
	r.listing.Notes = append(r.listing.Notes, fmt.Sprintf(format, args...))
}

// layOut sets what a compiler's copy of a profile does not say of itself. Call it inside [layout.Try].
func (r *reader) layOut(line *replay.MethodData, d *profile.Data) {
	d.Shape, d.Reasons, d.Counters = r.shape, r.vm.TrapReasons(), r.vm.DecodeCounters(line.Orig)
	d.NotesExceptions = r.notesExceptions
	listed := d.MethodAt
	d.MethodAt = func(index int) string {
		if name := listed(index); name != profile.Unnamed {
			return name
		}
		return r.methodName(d.Cells[index]) // the compiler copies method rows as they are
	}
}

// live reads the VM's own profile of a method. Call it inside [layout.Try].
func (r *reader) live(method hotspot.Method) *profile.Data {
	cells := method.Profile().Cells()
	return &profile.Data{
		Method: method.Ref(), Source: profile.Live, Invocations: int(method.Heat().Invocations),
		Cells: cells, Shape: r.shape, Counters: method.Profile().Counters(), Reasons: r.vm.TrapReasons(),
		NotesExceptions: r.notesExceptions,
		ClassAt:         func(index int) string { return r.className(mdo.Pointer(cells[index])) },
		MethodAt:        func(index int) string { return r.methodName(cells[index]) },
	}
}

// allLive reads the live profiles of some methods, and lists as missing any that it cannot.
func (r *reader) allLive(methods []hotspot.Method) []*profile.Data {
	list := make([]*profile.Data, len(methods))
	for i, method := range methods {
		err := layout.Try(func() { list[i] = r.live(method) })
		if err != nil {
			name, _ := layout.Get(func() string { return method.Ref().String() })
			name = cmp.Or(name, "the method at "+method.Address.String())
			r.note(layout.Part("the profile of "+name+" could not be read"), err)
		}
	}
	return slices.DeleteFunc(list, func(d *profile.Data) bool { return d == nil })
}

func (r *reader) methodName(pointer uint64) string {
	return r.nameOr(pointer, func(at core.Address) string { return r.vm.MethodAt(at).Ref().String() })
}

func (r *reader) className(pointer uint64) string {
	name, known := r.classNames[pointer]
	if !known {
		name = r.nameOr(pointer, func(at core.Address) string {
			class := r.vm.ClassAt(at)
			ref := class.Ref()
			if replay.IsHiddenName(ref.Name) || !class.IsHidden() {
				return ref.String()
			}
			return fmt.Sprintf("%v/0x%016x", ref, pointer) // as the VM tells anonymous classes apart
		})
		r.classNames[pointer] = name
	}
	return name
}

// nameOr shows a pointer that leads nowhere as it is.
func (r *reader) nameOr(pointer uint64, name func(core.Address) string) (found string) {
	r.attempt("the names in a profile could not be read", func() {
		hotspot.Leads(func() { found = name(core.Address(pointer)) })
	})
	if found == "" {
		return fmt.Sprintf("(unreadable at %#x)", pointer)
	}
	return found
}

// complete adds what a profile's cells do not hold.
func (r *reader) complete(method hotspot.Method, m *profile.Method, withCode bool) {
	r.attempt("the results of escape analysis could not be read", func() {
		layout.Optional(func() { // a packed core may not keep them
			if live := method.Profile(); !live.IsNull() {
				m.Escape = profile.EscapeOf(live.Escape())
			}
		})
	})
	if !withCode {
		return
	}
	body, err := r.pools.Method(method)
	if err == nil {
		m.Code, err = profile.Disassemble(body.Bytecode, body.Pool, body.Line)
	}
	if err != nil {
		m.NoCode = err.Error()
	}
}
