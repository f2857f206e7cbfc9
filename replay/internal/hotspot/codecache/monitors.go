package codecache

import (
	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
)

const maxMonitors = 1 << 12

// A Monitor is the place of a reference to an object that a call has locked, or is about to.
type Monitor struct {
	At     core.Address
	Narrow bool
}

// Monitors returns those of the call with an index in a frame's scopes, the oldest first. It leaves out locks that
// the compiler removed, and gives none for a frame that is running or frozen, where their places are not certain.
func (c *Cache) Monitors(f Frame, scope int) []Monitor {
	switch {
	case f.Interrupted != nil || f.Distance != 0 || f.frozen || f.Compiled.Native:
		return nil
	case f.Compiled.IsNull():
		return c.interpretedMonitors(f)
	}
	return c.compiledMonitors(f, scope)
}

// interpretedMonitors reads the block that grows down from the last fixed slot, which points to its end.
func (c *Cache) interpretedMonitors(f Frame) (monitors []Monitor) {
	bottom, size := c.slot(c.positionSlot(f.FP), -1), c.vm.SizeOf("BasicObjectLock")
	top := c.inFrame(f.FP, bottom)
	if top > bottom || int64(bottom-top) > maxMonitors*size {
		layout.Failf("the monitors of the frame at %v are damaged", f.FP)
	}
	for at := bottom.Add(-size); at >= top; at = at.Add(-size) {
		if slot := c.vm.At("BasicObjectLock", at).AddressOf("_obj"); c.vm.Pointer(slot) != 0 {
			monitors = append(monitors, Monitor{At: slot})
		}
	}
	return monitors
}

// positionSlot returns where an interpreted frame has its position in the bytecode. The slot before it leads to the
// locals, and the one after it is the last.
func (c *Cache) positionSlot(fp core.Address) core.Address {
	return c.slot(fp, c.vm.Constant("frame::interpreter_frame_bcp_offset"))
}

// inFrame reads a slot that points into its own frame. In a frozen frame, and in any from JDK 22 on,
// it counts words from the frame pointer.
func (c *Cache) inFrame(fp, slot core.Address) core.Address {
	const reach = 1 << 18
	if words := c.vm.Int(slot, c.vm.Image.PointerSize); -reach < words && words < reach {
		return c.slot(fp, words)
	}
	return c.vm.Pointer(slot)
}

// The debug information's codes for a value, and the parts of its number for a place.
const (
	valueInPlace, valueConstant = 0, 2

	placeTypeMask, placeIsOop = 0xf, 2
	placeInRegister           = 1 << 4
	placeOffsetShift          = 5
	placeOffsetUnit           = 4
)

func (c *Cache) compiledMonitors(f Frame, scope int) (monitors []Monitor) {
	n, d := f.Compiled, f.Compiled.debugInfo()
	position := d.search(int(f.PC-n.CodeStart()), true)
	if position == d.count {
		return nil
	}
	offset := d.positions.Index(position).Int("_scope_decode_offset")
	for range scope {
		_, offset = d.scope(offset)
	}
	const beforeMonitors = 5 // the caller, the method, the bci, the locals and the operands
	header := d.numbers(offset, beforeMonitors+1)
	for range beforeMonitors {
		header.Next()
	}
	if offset = int64(header.Next()); offset == 0 {
		return nil
	}
	count := d.numbers(offset, 1)
	const numbersEach = 4
	list := d.numbers(offset, 1+numbersEach*int(min(count.Next(), maxMonitors)))
	for range list.Next() {
		list.Next() // where the lock's own word is
		kind, value := list.Next(), list.Next()
		if kind != valueInPlace && kind != valueConstant {
			break // an object that was never allocated; its description has no fixed length
		}
		switch removed := list.Byte() != 0; {
		case removed:
		case kind == valueConstant:
			monitors = append(monitors, Monitor{At: c.slot(n.constants(), int64(value)-1)})
		case value&placeInRegister == 0:
			at := f.SP.Add(int64(value>>placeOffsetShift) * placeOffsetUnit)
			monitors = append(monitors, Monitor{at, value&placeTypeMask != placeIsOop})
		}
	}
	return monitors
}

// constants returns the table of the objects that the code refers to.
func (n NMethod) constants() core.Address {
	if n.vm.Provides("nmethod::_oops_offset") {
		return n.offset("_oops_offset")
	}
	return n.offset("_data_offset")
}
