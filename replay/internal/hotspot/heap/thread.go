package heap

import (
	"unicode/utf16"

	"github.com/replay/replay/replay/internal/hotspot"
)

// ThreadName returns the name of a Java thread, or "" if it has none yet. A packed core keeps it.
func (h *Heap) ThreadName(t hotspot.Thread) string {
	const field, longest = "_threadObj", 256
	var thread Object
	if t.Field(field).CType == "oop" {
		thread = h.object(uint64(t.Pointer(field)))
	} else {
		thread = h.Handle(t.Pointer(field))
	}
	name := thread.Field("name")
	if name.IsNull() {
		return ""
	}
	var text String
	if name.Class().IsArray() { // before 8u60
		text = String{Length: name.Length(), vm: h.vm, start: name.elements()}
	} else {
		text = name.AsString()
	}
	text.Length = min(text.Length, longest)
	return string(utf16.Decode(text.Units()))
}
