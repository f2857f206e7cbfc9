package heap

import (
	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/hotspot"
)

// Object is a Java object, or null.
type Object struct {
	heap    *Heap
	Address core.Address
}

type fieldKey struct {
	class core.Address
	name  string
}

type fieldOffset struct {
	offset int64
	exists bool
}

// IsNull reports whether there is no object.
func (o Object) IsNull() bool { return o.Address == 0 }

// Class returns the object's class.
func (o Object) Class() hotspot.Class {
	h, vm := o.heap, o.heap.vm
	switch {
	case h.compactHeaders:
		return vm.ClassAt(h.classes.expand(uint64(vm.Pointer(o.Address)) >> vm.Constant("markWord::klass_shift")))
	case h.classes.on:
		return vm.ClassAt(h.classes.expand(vm.Uint(o.afterMark(), 4)))
	default:
		return vm.ClassAt(vm.Pointer(o.afterMark()))
	}
}

func (o Object) afterMark() core.Address { return o.Address.Add(int64(o.heap.vm.Image.PointerSize)) }

// AddressOf returns where an instance field lies, and whether the object has it. Null has none.
func (o Object) AddressOf(field string) (core.Address, bool) {
	if o.IsNull() {
		return 0, false
	}
	class := o.Class()
	key := fieldKey{class.Address, field}
	found, known := o.heap.offsets[key]
	if !known {
		if !class.IsArray() {
			found.offset, found.exists = class.FieldOffset(field)
		}
		o.heap.offsets[key] = found
	}
	return o.Address.Add(found.offset), found.exists
}

// Field returns the object that an instance field refers to; null if there is no such field.
func (o Object) Field(name string) Object {
	at, ok := o.AddressOf(name)
	if !ok {
		return o.heap.object(0)
	}
	return o.heap.load(at)
}

// Reference returns the object that the field at an offset refers to.
func (o Object) Reference(offset int64) Object { return o.heap.load(o.Address.Add(offset)) }

// Length returns the length of an array.
func (o Object) Length() int {
	h, at := o.heap, o.afterMark()
	switch {
	case h.compactHeaders:
	case h.classes.on:
		at = at.Add(4)
	default:
		at = at.Add(int64(h.vm.Image.PointerSize))
	}
	n := h.vm.Int(at, 4)
	if n < 0 || !o.Class().IsArray() {
		layout.Failf("the object at %v is not the array that it should be", o.Address)
	}
	return int(n)
}

// elements returns the address of an array's first element.
func (o Object) elements() core.Address {
	vm := o.heap.vm
	shifted := o.Class().Int("_layout_helper") >> vm.Constant("Klass::_lh_header_size_shift")
	return o.Address.Add(shifted & vm.Constant("Klass::_lh_header_size_mask"))
}

// Element returns element i of an array of objects.
func (o Object) Element(i int) Object {
	if n := o.Length(); i < 0 || i >= n {
		layout.Failf("the array at %v has %d elements, and no element %d", o.Address, n, i)
	}
	return o.heap.load(o.elements().Add(int64(i * o.heap.referenceSize())))
}
