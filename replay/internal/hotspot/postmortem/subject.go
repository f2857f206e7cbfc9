package postmortem

import (
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/hotspot/ci"
)

// Subject returns the compilation that a dump is about.
func Subject(vm *hotspot.VM) ci.Subject {
	if s := ci.FindSubject(vm, 0); s.Crashed() {
		return s // and no stack need be walked
	}
	return ci.FindSubject(vm, BlamedPC(vm))
}
