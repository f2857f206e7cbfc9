package unwind

import "github.com/replay/replay/core"

// rules say how to get a caller's registers from those of one instruction.
type rules struct {
	cfa           rule // a register plus an offset, unless its kind is isExpression
	registers     [registerCount]rule
	returnAddress uint64 // the register that holds it
}

type rule struct {
	kind       ruleKind
	register   uint64
	offset     int64
	expression []byte
}

// A ruleKind says where a register was saved (at) or what its value is (is).
type ruleKind uint8

const (
	unchanged ruleKind = iota
	undefined
	atOffset
	isOffset
	inRegister
	atExpression
	isExpression
)

// DW_CFA instructions. The first three carry an operand in their low six bits.
const (
	opAdvance = 0x40
	opOffset  = 0x80
	opRestore = 0xc0

	opNop               = 0x00
	opSetLocation       = 0x01
	opAdvance1          = 0x02
	opAdvance2          = 0x03
	opAdvance4          = 0x04
	opOffsetExtended    = 0x05
	opRestoreExtended   = 0x06
	opUndefined         = 0x07
	opSameValue         = 0x08
	opRegister          = 0x09
	opRememberState     = 0x0a
	opRestoreState      = 0x0b
	opDefCFA            = 0x0c
	opDefCFARegister    = 0x0d
	opDefCFAOffset      = 0x0e
	opDefCFAExpression  = 0x0f
	opExpression        = 0x10
	opOffsetSigned      = 0x11
	opDefCFASigned      = 0x12
	opDefCFAOffsetSign  = 0x13
	opValOffset         = 0x14
	opValOffsetSigned   = 0x15
	opValExpression     = 0x16
	opNegateWithPC      = 0x2c
	opNegateReturnState = 0x2d
	opArgumentsSize     = 0x2e
	opOffsetNegated     = 0x2f
)

func (r *rules) set(register uint64, to rule) {
	if register < registerCount { // the others play no part in finding a caller
		r.registers[register] = to
	}
}

// run executes the instructions for the code from location up to pc.
func (e *commonEntry) run(c *cursor, location, pc core.Address) (*rules, error) {
	const maxRemembered = 64
	current := e.initial
	var remembered []rules
	for len(c.b) > 0 && location <= pc {
		switch op := c.unsigned(1); {
		case op&0xc0 == opAdvance:
			location += core.Address(op & 0x3f * e.codeFactor)
		case op >= opAdvance1 && op <= opAdvance4:
			location += core.Address(c.unsigned(1<<(op-opAdvance1)) * e.codeFactor)
		case op == opSetLocation:
			location = c.pointer(e.encoding)
		case op == opRememberState && len(remembered) < maxRemembered:
			remembered = append(remembered, current)
		case op == opRestoreState && len(remembered) > 0:
			current, remembered = remembered[len(remembered)-1], remembered[:len(remembered)-1]
		case op == opArgumentsSize:
			c.uleb()
		case op == opNop, op == opNegateReturnState, op == opNegateWithPC:
		case !e.defineCFA(&current.cfa, op, c):
			e.defineRegister(&current, op, c)
		}
	}
	return &current, c.err
}

// defineCFA reports false if op is not about the frame's address.
func (e *commonEntry) defineCFA(cfa *rule, op uint64, c *cursor) bool {
	switch op {
	case opDefCFA:
		*cfa = rule{register: c.uleb(), offset: int64(c.uleb())}
	case opDefCFASigned:
		*cfa = rule{register: c.uleb(), offset: c.sleb() * e.dataFactor}
	case opDefCFARegister:
		*cfa = rule{register: c.uleb(), offset: cfa.offset}
	case opDefCFAOffset:
		cfa.offset = int64(c.uleb())
	case opDefCFAOffsetSign:
		cfa.offset = c.sleb() * e.dataFactor
	case opDefCFAExpression:
		*cfa = rule{kind: isExpression, expression: c.block()}
	default:
		return false
	}
	return true
}

func (e *commonEntry) defineRegister(r *rules, op uint64, c *cursor) {
	register := op & 0x3f
	if op&0xc0 != 0 {
		op &= 0xc0
	} else {
		register = c.uleb()
	}
	switch op {
	case opOffset, opOffsetExtended:
		r.set(register, rule{kind: atOffset, offset: int64(c.uleb()) * e.dataFactor})
	case opOffsetNegated:
		r.set(register, rule{kind: atOffset, offset: -int64(c.uleb()) * e.dataFactor})
	case opOffsetSigned:
		r.set(register, rule{kind: atOffset, offset: c.sleb() * e.dataFactor})
	case opValOffset:
		r.set(register, rule{kind: isOffset, offset: int64(c.uleb()) * e.dataFactor})
	case opValOffsetSigned:
		r.set(register, rule{kind: isOffset, offset: c.sleb() * e.dataFactor})
	case opRestore, opRestoreExtended:
		r.set(register, e.initial.registers[register%registerCount])
	case opUndefined:
		r.set(register, rule{kind: undefined})
	case opSameValue:
		r.set(register, rule{})
	case opRegister:
		r.set(register, rule{kind: inRegister, register: c.uleb()})
	case opExpression:
		r.set(register, rule{kind: atExpression, expression: c.block()})
	case opValExpression:
		r.set(register, rule{kind: isExpression, expression: c.block()})
	default:
		c.fail()
	}
}
