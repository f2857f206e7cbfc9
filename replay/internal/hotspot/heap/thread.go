package heap

import (
	"unicode/utf16"

	"github.com/replay/replay/core"
	"github.com/replay/replay/replay/internal/hotspot"
)

// ThreadObject returns a thread's java.lang.Thread, which is null if it has none yet.
func (h *Heap) ThreadObject(t hotspot.Thread) Object {
	const field = "_threadObj"
	if t.Field(field).CType == "oop" {
		return h.object(uint64(t.Pointer(field)))
	}
	return h.Handle(t.Pointer(field))
}

// MountedThread returns the virtual thread that a thread carries, or null.
func (h *Heap) MountedThread(t hotspot.Thread) Object {
	if !h.vm.Provides("JavaThread::_vthread") {
		return h.Null()
	}
	if current := h.Handle(t.Pointer("_vthread")); current != h.ThreadObject(t) {
		return current
	}
	return h.Null()
}

// ThreadName returns the name of a Java thread, or "" if it has none yet. A packed core keeps it.
func (h *Heap) ThreadName(t hotspot.Thread) string { return h.ThreadObject(t).ThreadName() }

// ThreadName returns the name of a java.lang.Thread, or "" if it is null.
func (o Object) ThreadName() string {
	const longest = 256
	name := o.Field("name")
	if name.IsNull() {
		return ""
	}
	var text String
	if name.Class().IsArray() { // before 8u60
		text = String{Length: name.Length(), vm: o.heap.vm, start: name.elements()}
	} else {
		text = name.AsString()
	}
	text.Length = min(text.Length, longest)
	return string(utf16.Decode(text.Units()))
}

// InFrame returns the object that a slot of a frame, or a constant of compiled code, refers to.
func (h *Heap) InFrame(slot core.Address, narrow bool) Object {
	if narrow {
		return h.load(slot)
	}
	return h.Local(slot)
}
