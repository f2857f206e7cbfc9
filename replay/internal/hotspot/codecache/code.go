package codecache

import (
	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/hotspot"
)

// CodeOf returns the code that a call of the method runs, if it is compiled.
func CodeOf(method hotspot.Method) (NMethod, bool) {
	code := method.Follow("_code", "nmethod")
	return NMethod{Blob{method.VM, code}, method.CodeSize() == 0}, !code.IsNull()
}

// entry returns where a call enters once its receiver has been checked.
func (n NMethod) entry() core.Address {
	if n.vm.Provides("nmethod::_verified_entry_point") {
		return n.Pointer("_verified_entry_point")
	}
	return n.CodeStart().Add(int64(n.Uint("_verified_entry_offset")))
}

// InstructionsSize returns the size by which C2 judges whether the method is too large to inline.
func (n NMethod) InstructionsSize() int { return int(n.offset("_stub_offset") - n.entry()) }

// PeekInstructions returns those that InstructionsSize counts. They hold the constants that were folded, so
// a packed core does not keep them.
func (n NMethod) PeekInstructions() []byte {
	const longest = 1 << 26
	size := n.InstructionsSize()
	if size <= 0 || size > longest {
		n.Reject("_stub_offset", "it leaves %d bytes of instructions", size)
	}
	code, err := n.vm.Image.Peek(n.entry(), size)
	if err != nil {
		layout.Fail(err)
	}
	return code
}

// LastArgument returns where an interpreted frame has the last argument of the call that it is making. The
// others are above it.
func (f Frame) LastArgument() (core.Address, bool) {
	if f.Scopes == nil || !f.Compiled.IsNull() {
		return 0, false
	}
	vm := f.Scopes[0].Method.VM
	word := int64(vm.Image.PointerSize)
	at := vm.Pointer(f.FP.Add(vm.Constant("frame::interpreter_frame_last_sp_offset") * word))
	if words := int64(at); words < 0 { // from JDK 22 on it counts from the frame pointer
		at = f.FP.Add(words * word)
	}
	return at, f.SP <= at && at < f.FP
}
