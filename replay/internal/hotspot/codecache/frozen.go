package codecache

import (
	"iter"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
)

// WalkFrozen yields the frames that a virtual thread left between two addresses of a chunk in the heap.
// They lie as on a stack, but a chunk can move, so what links them counts in words.
func (c *Cache) WalkFrozen(sp, end core.Address) iter.Seq[Frame] {
	return func(yield func(Frame) bool) {
		for r := c.callerAt(sp); r.SP < c.slot(end, -2); {
			blob, ok := c.BlobAt(r.PC)
			if !ok {
				layout.Failf("the frozen frame at %v has no code", r.SP)
			}
			if blob.Name() == interpreter {
				r.FP, r.savedFP = c.inFrame(r.savedFP, r.savedFP), 0
			}
			f, _ := c.describe(blob, r, false)
			if f.frozen = true; !f.IsCallSite() {
				layout.Failf("the frozen frame at %v does not return to a call", r.SP)
			}
			if !yield(f) {
				return
			}
			if r = c.frozenCaller(blob, f, end); r.SP <= f.SP {
				layout.Failf("the frozen frame at %v has no size", f.SP)
			}
		}
	}
}

// frozenCaller steps over a frame. Beyond the last one, the stack pointer is at the end or above.
func (c *Cache) frozenCaller(blob Blob, f Frame, end core.Address) Registers {
	if blob.Name() != interpreter {
		if sp := c.slot(f.SP, blob.Int("_frame_size")); sp < c.slot(end, -2) {
			return c.callerAt(sp)
		}
		return Registers{SP: end}
	}
	locals := c.slot(c.positionSlot(f.FP), 1)
	if c.slot(c.inFrame(f.FP, locals), 1) >= end {
		return Registers{SP: end}
	}
	caller := c.callerByFP(f.FP)
	caller.SP = c.inFrame(f.FP, c.slot(f.FP, c.vm.Constant("frame::interpreter_frame_sender_sp_offset")))
	return caller
}

// CallersAbove yields a frame for each word close above sp that could be a return address.
func (c *Cache) CallersAbove(sp core.Address) iter.Seq[Registers] {
	const reach = 320 // a call has at most 255 words of arguments
	return func(yield func(Registers) bool) {
		for words := range int64(reach) {
			if slot := c.slot(sp, words); c.vm.ReadIf(slot, c.Contains) && !yield(c.callerAt(c.slot(slot, 1))) {
				return
			}
		}
	}
}
