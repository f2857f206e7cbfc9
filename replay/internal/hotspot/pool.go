package hotspot

import (
	"math"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/java/classfile"
)

// Pool is a ConstantPool.
type Pool struct {
	VM *VM
	layout.Object
}

func (vm *VM) poolAt(at core.Address) Pool { return Pool{vm, vm.pool.At(at)} }

// Holder returns the class that the pool belongs to.
func (p Pool) Holder() Class { return p.VM.ClassAt(p.Pointer("_pool_holder")) }

// Len returns the number of slots, the unused first one included.
func (p Pool) Len() int { return p.Count("_length", math.MaxUint16+1) }

// Tags returns a read-only view of every slot's tag, with the VM's own values such as 100 for an unresolved class.
func (p Pool) Tags() []byte {
	tags := p.VM.ArrayBytes(p.Pointer("_tags"))
	n := p.Len()
	if n == 0 || len(tags) < n {
		p.Reject("_length", "it counts %d slots, but there are %d tags", n, len(tags))
	}
	return tags[:n]
}

// Tag returns the tag of slot i.
func (p Pool) Tag(i int) classfile.Tag {
	return classfile.Tag(p.VM.Uint(p.VM.ArrayElement(p.Pointer("_tags"), i, 1), 1))
}

// Slot returns the address of slot i.
func (p Pool) Slot(i int) core.Address {
	if n := p.Len(); i <= 0 || i >= n {
		layout.Failf("the constant pool at %v has %d slots, and no slot %d", p.Address, n, i)
	}
	return p.End().Add(int64(i * p.VM.Image.PointerSize))
}

// Halves returns the two indices that a reference, a name-and-type or a dynamic slot holds.
func (p Pool) Halves(i int) (first, second int) {
	both := p.VM.Uint(p.Slot(i), 4)
	return int(both & math.MaxUint16), int(both >> 16)
}

// Utf8 returns the text of a Utf8 or a String slot.
func (p Pool) Utf8(i int) string { return string(p.utf8Bytes(i)) }

func (p Pool) utf8Bytes(i int) []byte { return p.VM.symbolBytes(p.VM.Pointer(p.Slot(i)) &^ 1) }

// Cache returns the ConstantPoolCache, which is null until the class is rewritten.
func (p Pool) Cache() layout.Object { return p.Follow("_cache", "ConstantPoolCache") }

// ReferenceMap returns, for each of the pool's resolved references that is a constant, its pool index.
func (p Pool) ReferenceMap() []uint16 {
	return p.VM.ArrayShorts(p.referenceField("_reference_map"))
}

// References returns the handle of the array of resolved references, or 0 if there is none.
func (p Pool) References() core.Address { return p.referenceField("_resolved_references") }

func (p Pool) referenceField(name string) core.Address {
	if p.VM.Provides("ConstantPool::" + name) {
		return p.Pointer(name)
	}
	if cache := p.Cache(); !cache.IsNull() {
		return cache.Pointer(name)
	}
	return 0
}

// BootstrapCount returns the number of bootstrap specifiers.
func (p Pool) BootstrapCount() int {
	if p.VM.Provides("ConstantPool::_bsm_entries") {
		return p.VM.ArrayLength(p.bootstrapTable().Pointer("_offsets"))
	}
	if p.VM.ArrayLength(p.Pointer("_operands")) == 0 {
		return 0
	}
	_, first := p.bootstrapAt(0) // which follows the offsets
	return min(first/2, math.MaxUint16)
}

// Bootstrap returns the pool indices of the method handle and the arguments of bootstrap specifier i.
func (p Pool) Bootstrap(i int) (handle int, arguments []int) {
	array, start := p.bootstrapAt(i)
	for n := range p.VM.short(array, start+1) {
		arguments = append(arguments, p.VM.short(array, start+2+n))
	}
	return p.VM.short(array, start), arguments
}

// bootstrapAt returns where specifier i starts. The offsets precede the specifiers or, from an
// update of JDK 25 on, have an array of their own.
func (p Pool) bootstrapAt(i int) (array core.Address, start int) {
	if p.VM.Provides("ConstantPool::_bsm_entries") {
		table := p.bootstrapTable()
		offset := p.VM.ArrayElement(table.Pointer("_offsets"), i, 4)
		return table.Pointer("_bootstrap_methods"), int(p.VM.Uint(offset, 4))
	}
	array = p.Pointer("_operands")
	return array, p.VM.short(array, 2*i) | p.VM.short(array, 2*i+1)<<16
}

func (p Pool) bootstrapTable() layout.Object {
	return p.Embedded("_bsm_entries", "BSMAttributeEntries")
}

func (vm *VM) short(array core.Address, i int) int {
	return int(vm.Uint(vm.ArrayElement(array, i, 2), 2))
}

// Literal returns the text of a String slot. It has none if the VM patched another object in.
func (p Pool) Literal(i int) (string, bool) {
	symbol := p.VM.Pointer(p.Slot(i)) &^ 1
	if symbol == 0 {
		return "", false
	}
	return p.VM.Symbol(symbol), true
}
