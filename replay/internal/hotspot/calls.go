package hotspot

import (
	"iter"
	"slices"

	"github.com/replay/replay/replay/internal/java/classfile"
)

// NoReference is the index of a resolved reference that a call does not have.
const NoReference = -1

// Call is the state of one call instruction.
type Call struct {
	BCI    int
	Linked bool
	// Target is what an invokedynamic or a method handle call was linked to, and null for any other call.
	Target Method
	// The places among the pool's resolved references of the hidden last argument and, before JDK 13, of the type.
	Appendix, Type int
}

// Calls yields the call instructions of a method of a linked class.
func (m Method) Calls() iter.Seq[Call] {
	return func(yield func(Call) bool) {
		pool := m.Pool()
		for in := range m.instructions(m.Code()) {
			if in.Opcode.IsInvoke() && !yield(pool.call(in)) {
				return
			}
		}
	}
}

func (p Pool) call(in classfile.Instruction) Call {
	call := Call{BCI: in.BCI, Appendix: NoReference, Type: NoReference}
	index := p.VM.cacheIndex(in)
	var site CallSite
	switch {
	case in.Opcode == classfile.InvokeDynamic:
		site = p.dynamicSite(index)
	case in.Stored == classfile.InvokeHandle:
		site = p.handleSite(index)
	default:
		p.plainCall(&call, in, index)
		return call
	}
	if site.Adapter.IsNull() {
		return call
	}
	call.Linked, call.Target, call.Appendix = true, site.Adapter, site.Appendix
	const hasType = "ConstantPoolCacheEntry::has_method_type_shift"
	if p.VM.Has(hasType) {
		if entry := p.methodEntries().entry(index); entry.Uint("_flags")>>p.VM.Constant(hasType)&1 != 0 {
			call.Type = int(entry.Uint("_f2")) + 1
		}
	}
	return call
}

func (p Pool) plainCall(call *Call, in classfile.Instruction, index int) {
	table := p.methodEntries()
	entry := table.entry(index)
	method := "_method"
	if table.shared {
		const opcodeShift = 16
		method, call.Linked = "_f1", entry.Uint("_indices")>>opcodeShift != 0
	} else {
		call.Linked = entry.Uint("_bytecode1")|entry.Uint("_bytecode2") != 0
	}
	// The linkTo methods of method handles are static.
	if call.Linked && in.Opcode == classfile.InvokeStatic {
		if target := p.VM.MethodAt(entry.Pointer(method)); !target.IsNull() && target.IsSignaturePolymorphic() {
			call.Target = target
		}
	}
}

// ObjectConstants yields the bci of each ldc that loads an object, or a dynamic constant's box, with
// its place among the pool's resolved references. The method's class must be linked.
func (m Method) ObjectConstants() iter.Seq2[int, int] {
	return func(yield func(bci, reference int) bool) {
		pool := m.Pool()
		for in := range m.instructions(m.Code()) {
			reference := NoReference
			switch {
			case in.Stored == classfile.FastLdc || in.Stored == classfile.FastLdcW:
				reference = int(m.VM.Decode(in.Operands))
			case in.Opcode.IsLoadConstant() && pool.Tag(int(in.PoolIndex())) == classfile.TagDynamic:
				reference = slices.Index(pool.ReferenceMap(), uint16(in.PoolIndex()))
			}
			if reference != NoReference && !yield(in.BCI, reference) {
				return
			}
		}
	}
}
