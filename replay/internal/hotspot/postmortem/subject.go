package postmortem

import (
	"cmp"
	"errors"

	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/hotspot/ci"
)

// Subject returns the compilation that a dump is about.
func Subject(vm *hotspot.VM) ci.Subject {
	if s := ci.FindSubject(vm, 0); s.Crashed() {
		return s // and no stack need be walked
	}
	death := Identify(vm)
	s := ci.FindSubject(vm, death.BlamedPC)
	for _, gap := range death.gaps.List() {
		// Lost memory leaves a verdict that no code is blamed. A name that the VM lacks leaves none.
		if _, unknown := errors.AsType[*layout.UnknownError](gap); unknown && s.Code.IsNull() {
			s.CodeErr = cmp.Or(s.CodeErr, gap.Cause)
		}
	}
	return s
}
