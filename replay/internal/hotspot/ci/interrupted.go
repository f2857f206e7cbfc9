package ci

import (
	"slices"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/mdo"
)

// interruptedProfile writes the live profile of a method whose copy the compiler
// had only begun. If it died there, the profile is likely to be damaged, so each
// cell that points nowhere is given up by itself.
func (s *snapshot) interruptedProfile(m hotspot.Method) {
	line := s.liveCells(m)
	lose := func(index int, read func(core.Address)) bool {
		pointer := mdo.Pointer(line.Cells[index])
		lost := !s.attempt(cellPart, func() {
			if !hotspot.Leads(func() { read(core.Address(pointer)) }) {
				layout.Failf("cell %d of the profile of %v holds %#x, which points to no class or method",
					index, line.Method, pointer)
			}
		})
		if lost && !s.options.ProfilesOnly { // a reader wants to see it
			line.Cells[index] = 0
		}
		return lost
	}
	for record, err := range mdo.Records(line.Cells, s.profileShape()) {
		if err != nil {
			s.keepSoundPart(m, line, err)
			break
		}
		for _, i := range s.listedClassCells(record) {
			var class replay.Class
			if !lose(i, func(at core.Address) { class = s.vm.ClassAt(at).Ref() }) {
				line.Classes = append(line.Classes, replay.ClassCell{Index: i, Class: class})
			}
		}
		for _, i := range record.MethodCells() {
			var method replay.Method
			if !lose(i, func(at core.Address) { method = s.methodRef(s.vm.MethodAt(at)) }) {
				line.Methods = append(line.Methods, replay.MethodCell{Index: i, Method: method})
			}
		}
	}
	s.add(line)
}

// keepSoundPart cuts a profile down to its bytecodes' records, which a JVM
// accepts, if the damage lies after them.
func (s *snapshot) keepSoundPart(m hotspot.Method, line *replay.MethodData, damage error) {
	if s.options.ProfilesOnly {
		return
	}
	size := m.Profile().Count("_data_size", len(line.Cells)*s.vm.Image.PointerSize) / s.vm.Image.PointerSize
	line.Cells = line.Cells[:size]
	line.Classes = slices.DeleteFunc(line.Classes, func(c replay.ClassCell) bool { return c.Index >= size })
	line.Methods = nil
	for _, err := range mdo.Records(line.Cells, s.profileShape()) {
		if err != nil {
			layout.Failf("the profile of %v: %w", line.Method, err)
		}
	}
	s.attempt(cellPart, func() { layout.Failf("the profile of %v: %w", line.Method, damage) })
}
