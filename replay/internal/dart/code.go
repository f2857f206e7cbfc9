package dart

import (
	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
)

// The bits of Code::state. On MIPS the others are zero.
const (
	optimizedBit = 1 << iota
	aliveBit
)

// instructionsAlignment is what the size of an Instructions object is rounded up to.
const instructionsAlignment = 16

// A code is a Code object whose instructions and pool have been found sound.
type code struct {
	self  value
	start core.Address // of the machine code
	size  int64
	state uint64
	pool  pool
}

func (c *code) optimized() bool            { return c.state&optimizedBit != 0 }
func (c *code) end() core.Address          { return c.start.Add(c.size) }
func (c *code) holds(pc core.Address) bool { return c.start <= pc && pc < c.end() }

// A pool holds the constants of a code.
type pool struct {
	self   value
	length int
}

// resemblesCode is a first test of the object that a scan met, which touches nothing that a
// packed core would keep. Either link will do, since the dump may lack the instructions.
func (h *heap) resemblesCode(v value) bool {
	return h.leadsTo(v.address().Add(h.instructionsOffset), &h.instructions) ||
		h.leadsTo(v.address().Add(h.ownerOffset), &h.function)
}

// readCode reports false if v is not a sound Code.
func (h *heap) readCode(v value) (code, bool) {
	if !h.is(v, &h.code) {
		return code{}, false
	}
	object := h.code.at(v)
	pointer := field(object, "instructions")
	if !pointer.isOld() || !h.is(pointer, &h.instructions) {
		return code{}, false
	}
	instructions := h.instructions.at(pointer)
	c := code{self: v, start: instructions.End(), size: int64(instructions.Uint("size") & h.sizeMask)}
	if c.size == 0 || c.size%wordSize != 0 || instructions.Has("code") && field(instructions, "code") != v {
		return code{}, false
	}
	if size := h.tags(pointer).size(); size != 0 {
		if padding := size - int64(c.end()-instructions.Address); padding < 0 || padding >= instructionsAlignment {
			return code{}, false
		}
	}
	holder := instructions
	if object.Has("object_pool") {
		holder = object
	}
	var ok bool
	c.pool, ok = h.readPool(field(holder, "object_pool"))
	if ok {
		c.state = object.Uint("state")
	}
	return c, ok
}

func (h *heap) readPool(v value) (pool, bool) {
	switch {
	case h.is(v, &h.objectPool):
		p := pool{v, int(h.objectPool.at(v).Int("length"))}
		return p, p.length >= 0
	case h.objectPool.id == 0 && h.is(v, &h.array):
		length := field(h.array.at(v), "length")
		return pool{v, int(length.smi())}, length.isSmi() && length.smi() >= 0
	}
	return pool{}, false
}

// currentCode returns what the owner of a Code holds as its unoptimized code. It is 0 if the
// owner is no Function, as for a stub, or cannot be read.
func (h *heap) currentCode(v value) value {
	current, _ := layout.Get(func() value {
		if owner := field(h.code.at(v), "owner"); h.is(owner, &h.function) {
			return field(h.function.at(owner), "unoptimized_code")
		}
		return 0
	})
	return current
}

// replaced reports whether a Code's function has since been compiled again, so that it only
// waits for the collector.
func (h *heap) replaced(v value) bool {
	current := h.currentCode(v)
	if current == v {
		return false
	}
	other, _ := layout.Get(func() bool { return h.is(current, &h.code) })
	return other
}

// machineCode returns the instructions from an address to the end of c, or at most limit bytes.
func (h *heap) machineCode(c *code, from core.Address, limit int64) machineCode {
	return h.Bytes(from, int(min(int64(c.end()-from), limit)))
}
