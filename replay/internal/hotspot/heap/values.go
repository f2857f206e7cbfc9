package heap

import (
	"github.com/replay/replay/core"
	"github.com/replay/replay/replay/internal/hotspot"
)

// Null returns the null reference.
func (h *Heap) Null() Object { return h.object(0) }

// At returns the object at an address that a frame holds, which no collector colours.
func (h *Heap) At(address core.Address) Object { return Object{h, address} }

// Candidates returns what the memory at an address would refer to if it were a reference, whole or compressed.
func (h *Heap) Candidates(at core.Address) (objects []Object) {
	const alignment = 8
	if word := h.vm.Pointer(at); word != 0 && word%alignment == 0 && at%alignment == 0 {
		objects = append(objects, h.At(word))
	}
	if narrow := h.vm.Uint(at, 4); narrow != 0 && h.oops.on {
		objects = append(objects, h.At(h.oops.expand(narrow)))
	}
	return objects
}

// Local returns the object behind a JNI handle of a compiler's, which may be null. All but a few
// that compilations share are local ones, which generational ZGC does not colour.
func (h *Heap) Local(handle core.Address) Object {
	const globalTags = 3
	if handle == 0 || handle&globalTags != 0 {
		return h.Handle(handle &^ globalTags)
	}
	if h.vm.BoolFlagOr("UseZGC", false) && h.vm.BoolFlagOr("ZGenerational", h.vm.Version.Major() >= 24) {
		return Object{h, h.vm.Pointer(handle)}
	}
	return h.Handle(handle)
}

// Loader returns a class's loader, which is null for the boot loader.
func (h *Heap) Loader(class hotspot.Class) Object {
	return h.Root(class.Follow("_class_loader_data", "ClassLoaderData"), "_class_loader")
}

// Mirrored returns the class that a java.lang.Class stands for. For a primitive type that is null,
// and array is the class of its arrays.
func (o Object) Mirrored() (class, array hotspot.Class) {
	vm := o.heap.vm
	at := func(offset string) hotspot.Class {
		return vm.ClassAt(vm.Pointer(o.Address.Add(vm.Statics("java_lang_Class").Int(offset))))
	}
	if class = at("_klass_offset"); !class.IsNull() {
		return class, vm.ClassAt(0)
	}
	return class, at("_array_klass_offset")
}

// ElementAddress returns where element i of an array of primitives lies.
func (o Object) ElementAddress(i, size int) core.Address { return o.elements().Add(int64(i * size)) }

// Target returns the method that a MemberName stands for, or a null method.
func (o Object) Target() hotspot.Method {
	const isMethodOrConstructor = 3 << 16
	vm := o.heap.vm
	flags, _ := o.AddressOf("flags")
	if vm.Uint(flags, 4)&isMethodOrConstructor == 0 {
		return vm.MethodAt(0)
	}
	holder := o
	if _, apart := o.AddressOf("method"); apart { // from JDK 10 on
		holder = o.Field("method")
	}
	if holder.IsNull() {
		return vm.MethodAt(0)
	}
	at, named := holder.AddressOf("vmtarget")
	if !named { // JDK 8 does not export the names of the fields that it adds, of which this is the last
		at = holder.Address.Add(holder.Class().LastInjectedOffset())
	}
	return vm.MethodAt(vm.Pointer(at))
}
