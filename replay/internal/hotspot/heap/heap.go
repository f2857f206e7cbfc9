// Package heap reads the objects of a dead JVM's Java heap, under any of its
// collectors. Call everything inside [layout.Try].
package heap

import (
	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/hotspot"
)

// Heap is the Java heap of one VM.
type Heap struct {
	vm *hotspot.VM

	oops, classes  compression
	compactHeaders bool

	// current turns a stored reference, decompressed and not null, into the object's present address.
	current func(reference uint64) core.Address

	offsets map[fieldKey]fieldOffset
}

// compression is how pointers are stored in 32 bits, if they are.
type compression struct {
	on    bool
	base  core.Address
	shift int
}

func (c compression) expand(narrow uint64) core.Address {
	return c.base + core.Address(narrow<<c.shift)
}

// Of returns the VM's heap.
func Of(vm *hotspot.VM) *Heap {
	h := &Heap{
		vm:             vm,
		compactHeaders: vm.BoolFlag("UseCompactObjectHeaders"),
		offsets:        map[fieldKey]fieldOffset{},
	}
	h.oops = readCompression(vm, "CompressedOops", vm.BoolFlag("UseCompressedOops"))
	narrowClasses := h.compactHeaders || vm.BoolFlag("UseCompressedClassPointers")
	h.classes = readCompression(vm, "CompressedKlassPointers", narrowClasses)
	switch {
	case vm.BoolFlag("UseZGC"):
		h.current = zgc(vm)
	case vm.BoolFlag("UseShenandoahGC"):
		h.current = h.evacuated
	default:
		h.current = func(reference uint64) core.Address { return core.Address(reference) }
	}
	return h
}

func readCompression(vm *hotspot.VM, typeName string, on bool) compression {
	if !on {
		return compression{}
	}
	const maxShift = 32
	statics := vm.Statics(typeName)
	return compression{true, statics.Pointer("_base"), statics.Count("_shift", maxShift)}
}

// evacuated follows the forwarding pointer that Shenandoah leaves in the header of a copied object.
func (h *Heap) evacuated(reference uint64) core.Address {
	const forwarded = 3
	if mark := h.vm.Pointer(core.Address(reference)); mark&forwarded == forwarded && mark != forwarded {
		return mark &^ forwarded
	}
	return core.Address(reference)
}

func (h *Heap) object(reference uint64) Object {
	if reference == 0 {
		return Object{heap: h}
	}
	return Object{h, h.current(reference)}
}

func (h *Heap) referenceSize() int {
	if h.oops.on {
		return 4
	}
	return h.vm.Image.PointerSize
}

// load reads a reference that is stored in the heap.
func (h *Heap) load(at core.Address) Object {
	reference := h.vm.Uint(at, h.referenceSize())
	if h.oops.on && reference != 0 {
		reference = uint64(h.oops.expand(reference))
	}
	return h.object(reference)
}

// Handle returns the object behind one of the VM's handles, which may be null.
func (h *Heap) Handle(handle core.Address) Object {
	if handle == 0 {
		return h.object(0)
	}
	return h.object(uint64(h.vm.Pointer(handle)))
}

// Root returns the object that a field of the VM's metadata refers to, such as Klass::_java_mirror.
func (h *Heap) Root(owner layout.Object, field string) Object {
	// JDK 10 has put the mirror behind a handle, but not yet the loader.
	if h.vm.Is("hotspot::direct_mirrors") || owner.Field(field).CType == "oop" {
		return h.object(uint64(owner.Pointer(field)))
	}
	return h.Handle(owner.Pointer(field))
}

// Mirror returns the java.lang.Class object, which holds a class's static fields.
func (h *Heap) Mirror(class hotspot.Class) Object {
	mirror := h.Root(class.Object, "_java_mirror")
	back := h.vm.Statics("java_lang_Class").Int("_klass_offset")
	if mirror.IsNull() || h.vm.Pointer(mirror.Address.Add(back)) != class.Address {
		class.Reject("_java_mirror", "the object that it leads to is not the mirror of %s", class.Name())
	}
	return mirror
}
