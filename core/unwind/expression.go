package unwind

import (
	"fmt"

	"github.com/replay/replay/core"
)

// The DW_OP operations that compilers and linkers put in unwind tables: for
// realigned stacks and for procedure linkage tables.
const (
	opDeref       = 0x06
	opConst1u     = 0x08
	opConst8s     = 0x0f
	opAnd         = 0x1a
	opMinus       = 0x1c
	opPlus        = 0x22
	opPlusConst   = 0x23
	opShiftLeft   = 0x24
	opAtLeast     = 0x2a
	opLiteral0    = 0x30
	opLiteral31   = 0x4f
	opRegister0   = 0x70
	opRegisterEnd = 0x8f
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
			value = w.get(s, op-opRegister0).Add(c.sleb())
		case op == opDeref:
			value = w.address(register{slot: pop()})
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

func combine(op uint64, left, right core.Address) (core.Address, error) {
	switch op {
	case opAnd:
		return left & right, nil
	case opMinus:
		return left - right, nil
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
