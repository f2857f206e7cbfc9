package ci

import (
	"cmp"
	"errors"
	"slices"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/hotspot"
)

// checkNull is the self-check of a pointer that may rightly be null: no other word of the object is what it would point to.
func checkNull(vm *hotspot.VM, o layout.Object, field string, holds func(slot core.Address) bool) {
	if o.Field(field).Origin == layout.FromVM {
		return
	}
	const assumedSize = 256
	end := o.Address.Add(min(cmp.Or(o.Type.Size, assumedSize), 1<<16))
	for slot := o.Address; slot < end; slot = slot.Add(int64(vm.Image.PointerSize)) {
		if slot != o.AddressOf(field) && holds(slot) {
			o.Reject(field, "it holds nothing, but offset %d holds what it should", slot-o.Address)
		}
	}
}

// suspectsLayout reports whether an error is the failed self-check of an offset that the VM did not give.
func suspectsLayout(err error) bool {
	check, ok := errors.AsType[*layout.CheckError](err)
	return ok && check.Origin != layout.FromVM
}

// IsLost reports whether an error is for memory that the dump itself lost, or that a
// damaged pointer leads to. No option can bring that back.
func IsLost(err error) bool {
	fault, ok := errors.AsType[*core.Fault](err)
	if !ok || suspectsLayout(err) {
		return false
	}
	return slices.Contains([]core.Reason{core.CutShort, core.LeftOut, core.NotKept, core.Unmapped}, fault.Reason)
}
