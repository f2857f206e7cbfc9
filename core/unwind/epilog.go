package unwind

import (
	"encoding/binary"

	"github.com/replay/replay/core"
)

// finishEpilog reports whether pc is inside an epilog, of which .pdata says nothing, and if so carries
// out the rest. Windows allows only one form: free the frame, pop registers, and return or jump away.
func (u *undoing) finishEpilog(f runtimeFunction, pc core.Address) bool {
	const longest = 48
	if pc < f.begin || pc >= f.end {
		return false
	}
	code, err := u.image.Read(pc, int(min(longest, f.end-pc)))
	if err != nil {
		return false
	}
	c, after := cursor{b: code, at: pc, order: binary.LittleEndian}, *u
	after.freeFrame(&c)
	for after.popOne(&c) {
	}
	if !leaves(&c, f) {
		return false
	}
	*u = after
	return true
}

const (
	rexB = 0x41 // the register is one of r8 to r15
	rexW = 0x48
)

// freeFrame carries out `add rsp, n` or `lea rsp, [frame pointer+n]`, if that comes next.
func (u *undoing) freeFrame(c *cursor) {
	if len(c.b) < 4 || c.b[0]&^1 != rexW {
		return
	}
	const addByte, addLong, lea, toRSP, rsp = 0x83, 0x81, 0x8d, 0xc4, 4
	prefix, opcode, operands := c.b[0], c.b[1], c.b[2]
	mode, target, source := operands>>6, operands>>3&7, operands&7
	switch {
	case prefix == rexW && opcode == addByte && operands == toRSP:
		c.take(3)
		u.sp = u.sp.Add(c.signed(1))
	case prefix == rexW && opcode == addLong && operands == toRSP:
		c.take(3)
		u.sp = u.sp.Add(c.signed(4))
	case opcode == lea && target == rsp && source != rsp && (mode == 1 || mode == 2):
		c.take(3)
		pointer := u.stackAddress(&u.state, u.registers[u.numbers[source+8*(prefix&1)]])
		u.sp = pointer.Add(c.signed(uint64(mode * mode))) // one byte or four
	}
}

func (u *undoing) popOne(c *cursor) bool {
	const pop = 0x58
	switch {
	case len(c.b) > 0 && c.b[0]&^7 == pop:
		u.pop(c.unsigned(1) & 7)
	case len(c.b) > 1 && c.b[0] == rexB && c.b[1]&^7 == pop:
		c.take(1)
		u.pop(8 + c.unsigned(1)&7)
	default:
		return false
	}
	return true
}

// leaves reports whether the next instruction returns. A jump may be a tail call, but also a
// branch to another part of the same function, so it counts only after some step of an epilog,
// or in the forms that compilers keep for tail calls.
func leaves(c *cursor, f runtimeFunction) bool {
	const ret, retAndPop, repeat, jumpNear, jumpIndirect = 0xc3, 0xc2, 0xf3, 0xe9, 0xff
	switch opcode := c.unsigned(1); opcode {
	case ret, retAndPop:
		return true
	case repeat:
		return c.unsigned(1) == ret
	case rexW, rexW | rexB:
		return c.unsigned(1) == jumpIndirect && c.unsigned(1)>>3&7 == 4
	case jumpNear:
		distance := c.signed(4)
		target := c.at.Add(distance)
		return c.err == nil && (target < f.begin || target >= f.end)
	}
	return false
}
