package hotspot

import (
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/java/classfile"
)

// Host returns the class whose private members a hidden class may use, or a null class.
func (c Class) Host() Class {
	vm := c.VM
	field := "_nest_host"
	var host Class
	if c.Has(field) {
		host = vm.ClassAt(c.Pointer(field))
	} else { // a VM-anonymous class keeps it after its tables, and after an interface's implementor
		field = "_itable_len"
		var word int64
		if c.HasAccess(classfile.Interface) {
			word = 1
		}
		host = c.classAfterTables(word)
	}
	if host.IsNull() || host == c {
		return vm.ClassAt(0)
	}
	c.Through(field, func() { host.Name() })
	return host
}

// NestHost returns the class that the NestHost attribute names, or a null class if the VM has not resolved that.
func (c Class) NestHost() Class {
	const field = "_nest_host_index"
	if !c.Has(field) || c.Uint(field) == 0 {
		return c.VM.ClassAt(0)
	}
	return c.Pool().ResolvedClass(int(c.Uint(field)))
}

// IsSealed reports whether the class lists the only ones that may extend or implement it.
func (c Class) IsSealed() bool {
	const field = "_permitted_subclasses"
	return c.Has(field) && c.VM.ArrayLength(c.Pointer(field)) > 0
}

// Selector identifies a method's name and descriptor within one VM, without reading their text.
type Selector [2]uint64

// Selector returns the method's own.
func (m Method) Selector() Selector {
	pool, fixed := m.Pool(), m.Const()
	symbol := func(field string) uint64 { return uint64(m.VM.Pointer(pool.Slot(int(fixed.Uint(field))))) &^ 1 }
	return Selector{symbol("_name_index"), symbol("_signature_index")}
}

// LastInjectedOffset returns the offset of the last of the fields that the VM has added to the class.
func (c Class) LastInjectedOffset() int64 {
	_, injected := c.fieldTable()
	if len(injected) == 0 {
		layout.Failf("the VM has added no field to %s", c.Name())
	}
	return injected[len(injected)-1].Offset
}
