package codecache

import (
	"cmp"
	"iter"
	"strings"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/hotspot"
)

// interpreter is the name of its blob.
const interpreter = "Interpreter"

// Registers place a frame on its stack.
type Registers struct {
	PC, SP, FP core.Address

	// Interrupted is set if a signal stopped the frame at PC, which is otherwise a return address.
	// It says where each register was saved, by name.
	Interrupted map[string]core.Address
	// Held has the registers themselves, for a frame that a dump stopped with no signal. Interrupted is then empty.
	Held map[string]core.Address

	// savedFP is where a compiled callee put FP. Compiled callers keep anything in that
	// register, the program's data included, so it is read only for a caller that needs it.
	savedFP core.Address
}

// A Frame is one physical frame of generated code.
type Frame struct {
	Registers
	Stub     string  // the name of code that runs no Java method
	Compiled NMethod // null unless the frame is compiled
	Scopes   []Scope // innermost first; more than one if the pc is in an inlined call
	Distance int     // in bytes of code, to the pc that the scopes were recorded for

	// Entry marks the frame through which native code called Java. It ends a walk.
	Entry bool

	frozen bool // it lies in the heap
}

// Anchor returns the last Java frame that a JavaFrameAnchor records, if it records one.
func (c *Cache) Anchor(anchor layout.Object) (Registers, bool) {
	r := Registers{SP: anchor.Pointer("_last_Java_sp")}
	if r.SP == 0 {
		return r, false
	}
	r.PC = anchor.Pointer("_last_Java_pc")
	if r.PC == 0 {
		r.PC = c.vm.Pointer(c.slot(r.SP, -1))
	}
	r.savedFP = anchor.AddressOf("_last_Java_fp")
	return r, true
}

// BeyondEntry returns the native frame that called an entry frame, and the anchor of the Java frames further up.
func (c *Cache) BeyondEntry(entry Frame) (native Registers, anchor layout.Object) {
	const offset, reach = "frame::entry_frame_call_wrapper_offset", 64 << 10
	slot := c.slot(entry.FP, c.vm.Constant(offset))
	if !c.vm.ReadIf(slot, func(at core.Address) bool { return entry.FP < at && at < entry.FP+reach }) {
		layout.Failf("by %s, the entry frame at %v has no JavaCallWrapper in its caller's frame", offset, entry.FP)
	}
	wrapper := c.vm.Pointer(slot)
	native = c.callerByFP(entry.FP)
	native.FP = c.vm.Pointer(native.savedFP)
	return native, c.vm.At("JavaCallWrapper", wrapper).Embedded("_anchor", "JavaFrameAnchor")
}

// Walk yields the frames from r outwards, up to an entry frame or to one whose caller is unknown.
// It reads return addresses, frame pointers and the interpreter's method and position: never a variable.
func (c *Cache) Walk(r Registers) iter.Seq[Frame] {
	return func(yield func(Frame) bool) {
		for first := true; ; first = false {
			blob, ok := c.BlobAt(r.PC)
			if !ok {
				return
			}
			frame, caller := c.describe(blob, r, first)
			if !yield(frame) {
				return
			}
			r = caller()
			if r.SP <= frame.SP && frame.Interrupted == nil {
				return
			}
		}
	}
}

// FrameAt describes an interrupted frame without a look at the stack. So it names no interpreted method.
func (c *Cache) FrameAt(r Registers) Frame {
	f := Frame{Registers: r}
	blob, ok := c.BlobAt(r.PC)
	if !ok {
		layout.Failf("the code cache has no code at %v", r.PC)
	}
	if n, compiled := blob.NMethod(); compiled {
		f.Compiled = n
		f.Scopes, f.Distance = n.ScopesAt(f.PC, false)
	} else {
		f.Stub = blob.Name()
	}
	return f
}

// describe returns a frame, and how to find its caller, which is the zero Registers if there is none.
func (c *Cache) describe(blob Blob, r Registers, first bool) (Frame, func() Registers) {
	f := Frame{Registers: r}
	if n, ok := blob.NMethod(); ok {
		f.Compiled, f.PC = n, c.originalPC(n, r)
		f.Scopes, f.Distance = n.ScopesAt(f.PC, r.Interrupted == nil)
		return f, func() Registers { return c.callerOf(blob, r) }
	}
	f.Stub = blob.Name()
	switch {
	case r.PC == c.vm.Statics("StubRoutines").Pointer("_call_stub_return_address"):
		f.Stub, f.Entry, f.FP = "StubRoutines::call_stub", true, c.framePointer(r)
	case f.Stub == interpreter:
		f.FP = c.framePointer(r)
		if scope, ok := c.interpreted(f.Registers); ok {
			f.Stub, f.Scopes = "", []Scope{scope}
			return f, func() Registers {
				caller := c.callerByFP(f.FP)
				caller.SP = c.vm.Pointer(c.slot(f.FP, c.vm.Constant("frame::interpreter_frame_sender_sp_offset")))
				return caller
			}
		}
	case first || blob.Int("_frame_size") > 0:
		if !f.NamesOneStub() {
			f.Stub = cmp.Or(c.stubAt(r.PC), f.Stub)
		}
		return f, func() Registers { return c.callerOf(blob, r) }
	}
	return f, func() Registers { return Registers{} }
}

func (c *Cache) slot(base core.Address, words int64) core.Address {
	return base.Add(words * int64(c.vm.Image.PointerSize))
}

func (c *Cache) framePointer(r Registers) core.Address {
	if r.savedFP != 0 {
		return c.vm.Pointer(r.savedFP)
	}
	return r.FP
}

func (c *Cache) callerByFP(fp core.Address) Registers { return c.callerAt(c.slot(fp, 2)) }

// callerAt returns the caller whose stack pointer is sp: the return address and its FP lie just below.
func (c *Cache) callerAt(sp core.Address) Registers {
	return Registers{PC: c.vm.Pointer(c.slot(sp, -1)), SP: sp, savedFP: c.slot(sp, -2)}
}

// callerOf steps over a frame of fixed size. A frame that was stopped while it was being built,
// and a stub that has none, leave the return address elsewhere.
func (c *Cache) callerOf(blob Blob, r Registers) Registers {
	returnsToCode := func(slot core.Address) bool { return c.vm.ReadIf(slot, c.Contains) }
	size := blob.Int("_frame_size")
	built := r.Interrupted == nil || int64(r.PC-blob.CodeStart()) >= blob.Int("_frame_complete_offset")
	switch {
	case size > 0 && built:
		if sp := c.slot(r.SP, size); returnsToCode(c.slot(sp, -1)) {
			return c.callerAt(sp)
		}
	case strings.HasPrefix(blob.Name(), routines) && r.FP >= r.SP && returnsToCode(c.slot(r.FP, 1)):
		return c.callerByFP(r.FP)
	case c.register(r, "return_address", c.Contains) != 0:
		return Registers{PC: c.register(r, "return_address", c.Contains), SP: r.SP, FP: r.FP}
	case returnsToCode(r.SP):
		return Registers{PC: c.vm.Pointer(r.SP), SP: c.slot(r.SP, 1), FP: r.FP}
	}
	return Registers{}
}

// originalPC undoes deoptimization, which points a frame's return address at a handler.
func (c *Cache) originalPC(n NMethod, r Registers) core.Address {
	if n.Native || r.PC != n.handler("_deopt_handler") && r.PC != n.handler("_deopt_mh_handler") {
		return r.PC
	}
	return c.vm.Pointer(r.SP.Add(n.Int("_orig_pc_offset")))
}

// handler returns the address of one of the code's handlers, or 0 if this release has no such kind.
func (n NMethod) handler(kind string) core.Address {
	switch {
	case n.vm.Provides("nmethod::" + kind + "_begin"):
		return n.Pointer(kind + "_begin")
	case n.vm.Provides("nmethod::" + kind + "_offset"):
		return n.offset(kind + "_offset")
	}
	return 0
}

// register returns the value that an interrupted frame had in the register with a role, if it passes a
// test, or else 0. The layout names that register for each processor, as the constant frame::ROLE_in_REGISTER.
func (c *Cache) register(r Registers, role string, wanted func(core.Address) bool) core.Address {
	for name, slot := range r.Interrupted {
		if c.vm.Is("frame::"+role+"_in_"+name) && c.vm.ReadIf(slot, wanted) {
			return c.vm.Pointer(slot)
		}
	}
	for name, value := range r.Held {
		if c.vm.Is("frame::"+role+"_in_"+name) && wanted(value) {
			return value
		}
	}
	return 0
}

// interpreted reads the method and the position of an interpreter frame, unless it is still being built.
func (c *Cache) interpreted(r Registers) (Scope, bool) {
	slot := c.slot(r.FP, c.vm.Constant("frame::interpreter_frame_method_offset"))
	if r.FP < r.SP || !c.vm.ReadIf(slot, c.vm.Image.Mapped) {
		return Scope{}, false
	}
	s := Scope{c.vm.MethodAt(c.vm.Pointer(slot)), -1}
	start, inCode := s.Method.Const().End(), inCodeOf(s.Method)
	if bcp := c.register(r, "bytecode_pointer", inCode); bcp != 0 {
		s.BCI = int(bcp - start)
		return s, true
	}
	// The position's slot differs by release and processor; no other one near it points into the bytecode.
	for words := int64(-7); words >= -9; words-- {
		if slot := c.slot(r.FP, words); c.vm.ReadIf(slot, inCode) {
			s.BCI = int(c.vm.Pointer(slot) - start)
			break
		}
	}
	return s, true
}

// inCodeOf returns a test of whether an address lies in a method's bytecode.
func inCodeOf(m hotspot.Method) func(core.Address) bool {
	start, size := m.Const().End(), m.CodeSize()
	return func(at core.Address) bool { return start <= at && at < start.Add(int64(size)) }
}
