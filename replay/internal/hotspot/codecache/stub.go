package codecache

import (
	"strings"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/hotspot"
)

// routines starts the name of each blob that holds many of the VM's stubs.
const routines = "StubRoutines"

// NamesOneStub reports whether Stub names the very code at the pc, and not a blob of many stubs.
func (f Frame) NamesOneStub() bool {
	return !strings.HasPrefix(f.Stub, routines) || strings.Contains(f.Stub, "::")
}

// stubAt returns the name that the VM gave to one stub within a blob, or "". The list of them is
// not exported, so this takes the library's symbol table; a packed core keeps the answer instead.
func (c *Cache) stubAt(pc core.Address) string {
	const limit = 256
	image, note := c.vm.Image, "stub at "+pc.String()
	if name, known := image.Note(note); known {
		return string(name)
	}
	list, ok := c.vm.Library.Variable("_ZN12StubCodeDesc5_listE")
	if !ok || !c.vm.Has("StubCodeDesc") {
		return ""
	}
	r := &layout.Reader{DB: c.vm.DB, Image: image.Unrecorded()}
	var name string
	hotspot.Leads(func() { // with another layout, no stub holds the pc
		for stub := range hotspot.Chain(r.At("StubCodeDesc", r.Pointer(list)), "_next") {
			if stub.Pointer("_begin") <= pc && pc < stub.Pointer("_end") {
				name = r.Text(stub.Pointer("_group"), limit) + "::" + r.Text(stub.Pointer("_name"), limit)
				return
			}
		}
	})
	if !strings.HasPrefix(name, routines+"::") {
		return ""
	}
	image.SetNote(note, []byte(name))
	return name
}
