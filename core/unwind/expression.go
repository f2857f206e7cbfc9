package unwind

import (
	"fmt"

	"github.com/replay/replay/core"
)

// The DW_OP operations that compilers and linkers put in unwind tables: for
// realigned stacks, frames with SVE registers, and procedure linkage tables.
const (
	opDeref       = 0x06
	opConst1u     = 0x08
	opConst8s     = 0x0f
	opConstU      = 0x10
	opConstS      = 0x11
	opAnd         = 0x1a
	opMinus       = 0x1c
	opMultiply    = 0x1e
	opPlus        = 0x22
	opPlusConst   = 0x23
	opShiftLeft   = 0x24
	opAtLeast     = 0x2a
	opLiteral0    = 0x30
	opLiteral31   = 0x4f
	opRegister0   = 0x70
	opRegisterEnd = 0x8f
	opAnyRegister = 0x92
)

// evaluate runs an expression on an initial stack. It returns 0 with an error.
func (w *walker) evaluate(s *state, expression []byte, stack []core.Address) (core.Address, error) {
	c := cursor{b: expression, order: w.image.ByteOrder}
	pop := func() core.Address {
		if len(stack) == 0 {
			c.fail()
			return 0
		}
		top := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		return top
	}
	for len(c.b) > 0 {
		var value core.Address
		switch op := c.unsigned(1); {
		case op >= opLiteral0 && op <= opLiteral31:
			value = core.Address(op - opLiteral0)
		case op >= opConst1u && op <= opConst8s && op%2 == 0:
			value = core.Address(c.unsigned(1 << ((op - opConst1u) / 2)))
		case op >= opConst1u && op <= opConst8s:
			value = core.Address(c.signed(1 << ((op - opConst1u) / 2)))
		case op >= opRegister0 && op <= opRegisterEnd:
			value = w.operand(s, op-opRegister0, &c)
		case op == opAnyRegister:
			value = w.operand(s, c.uleb(), &c)
		case op == opConstU:
			value = core.Address(c.uleb())
		case op == opConstS:
			value = core.Address(c.sleb())
		case op == opDeref:
			value = w.stackAddress(s, register{slot: pop()})
		case op == opPlusConst:
			value = pop() + core.Address(c.uleb())
		default:
			right, left := pop(), pop()
			var err error
			if value, err = combine(op, left, right); err != nil {
				return 0, err
			}
		}
		stack = append(stack, value)
	}
	if result := pop(); c.err == nil {
		return result, nil
	}
	return 0, c.err
}

// operand returns a register plus the offset that comes next, and fails if the register is not known.
func (w *walker) operand(s *state, r uint64, c *cursor) core.Address {
	value := w.get(s, r)
	if value == 0 {
		c.fail()
	}
	return value.Add(c.sleb())
}

func combine(op uint64, left, right core.Address) (core.Address, error) {
	switch op {
	case opAnd:
		return left & right, nil
	case opMinus:
		return left - right, nil
	case opMultiply:
		return left * right, nil
	case opPlus:
		return left + right, nil
	case opShiftLeft:
		return left << right, nil
	case opAtLeast:
		if int64(left) >= int64(right) {
			return 1, nil
		}
		return 0, nil
	}
	return 0, fmt.Errorf("unsupported operation %#x in an unwind table", op)
}
