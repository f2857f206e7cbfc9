package rebuild

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/java/classfile"
)

// Bytecode returns a method's code as its class file had it.
func Bytecode(m hotspot.Method) []byte { return newUnwriter(m.Pool()).bytecode(m) }

// An unwriter undoes what linking and running do to the code of one class: operands become
// indices into the pool's cache, in the machine's byte order, and opcodes become private ones.
type unwriter struct {
	vm          *hotspot.VM
	breakpoints layout.Object
	linked      bool
	references  []uint16 // the pool index of each object constant

	fields, methods, callSites cacheTable
}

// A cacheTable leads from a rewritten operand back to a pool index.
type cacheTable struct {
	first  layout.Object
	length int
	field  string // whose low 16 bits are the pool index
}

func (t cacheTable) poolIndex(i int) uint16 {
	if i < 0 || i >= t.length {
		layout.Failf("an instruction uses entry %d of a constant pool cache of %d", i, t.length)
	}
	return uint16(t.first.Index(i).Uint(t.field))
}

func newUnwriter(pool hotspot.Pool) *unwriter {
	vm, cache := pool.VM, pool.Cache()
	u := &unwriter{vm: vm, linked: !cache.IsNull(), breakpoints: pool.Holder().Follow("_breakpoints", "BreakpointInfo")}
	if !u.linked {
		return u
	}
	// One table served all three kinds until JDK 21 began to split it.
	table := func(field, entry string) cacheTable {
		if !vm.Provides("ConstantPoolCache::" + field) {
			return cacheTable{vm.At("ConstantPoolCacheEntry", cache.End()), cache.Count("_length", math.MaxInt32), "_indices"}
		}
		array := cache.Pointer(field)
		t := cacheTable{length: vm.ArrayLength(array), field: "_cpool_index"}
		if t.length > 0 {
			t.first = vm.At(entry, vm.ArrayElement(array, 0, vm.SizeOf(entry)))
		}
		return t
	}
	u.references = pool.ReferenceMap()
	u.fields = table("_resolved_field_entries", "ResolvedFieldEntry")
	u.methods = table("_resolved_method_entries", "ResolvedMethodEntry")
	u.callSites = table("_resolved_indy_entries", "ResolvedIndyEntry")
	return u
}

func (u *unwriter) bytecode(m hotspot.Method) []byte {
	code := slices.Clone(m.Code())
	u.liftBreakpoints(m.Const(), code)
	for in, err := range classfile.Instructions(code, classfile.Rewritten) {
		if err != nil {
			layout.Failf("the code of %s is damaged: %w", m.Name(), err)
		}
		code[in.BCI] = byte(in.Opcode)
		if u.linked {
			u.restoreOperand(in)
		}
	}
	return code
}

// liftBreakpoints puts back the opcodes that a debugger displaced. They may be private ones.
func (u *unwriter) liftBreakpoints(method layout.Object, code []byte) {
	for b := range hotspot.Chain(u.breakpoints, "_next") {
		bci := b.Uint("_bci")
		if b.Uint("_name_index") == method.Uint("_name_index") && b.Uint("_signature_index") == method.Uint("_signature_index") &&
			bci < uint64(len(code)) && classfile.Opcode(code[bci]) == classfile.Breakpoint {
			code[bci] = byte(b.Uint("_orig_bytecode"))
		}
	}
}

// restoreOperand overwrites the operand in place.
func (u *unwriter) restoreOperand(in classfile.Instruction) {
	order, operand := u.vm.Image.ByteOrder, in.Operands
	switch op := in.Opcode; {
	case in.Stored == classfile.FastLdc:
		operand[0] = byte(u.constant(int(operand[0])))
	case in.Stored == classfile.FastLdcW:
		binary.BigEndian.PutUint16(operand, u.constant(int(order.Uint16(operand))))
	case op == classfile.InvokeDynamic:
		// Older VMs store the complement, which is negative.
		site := int(int32(order.Uint32(operand)))
		binary.BigEndian.PutUint32(operand, uint32(u.callSites.poolIndex(max(site, ^site)))<<16)
	case op.IsInvoke():
		binary.BigEndian.PutUint16(operand, u.methods.poolIndex(int(order.Uint16(operand))))
	case classfile.GetStatic <= op && op <= classfile.PutField:
		binary.BigEndian.PutUint16(operand, u.fields.poolIndex(int(order.Uint16(operand))))
	}
}

func (u *unwriter) constant(i int) uint16 {
	if i >= len(u.references) {
		layout.Failf("an ldc uses object constant %d of %d", i, len(u.references))
	}
	return u.references[i]
}
