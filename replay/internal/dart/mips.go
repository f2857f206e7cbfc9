package dart

import "fmt"

// A word is one MIPS32 instruction.
type word uint32

const wordSize = 4

// A register is a general register's number.
type register uint8

// The registers of the counter sequences. The VM keeps the tagged pool pointer in s7.
const (
	zero register = 0
	at   register = 1
	t0   register = 8
	t1   register = 9
	t2   register = 10
	pp   register = 23
	t8   register = 24
)

func (r register) String() string {
	return [...]string{
		"zero", "at", "v0", "v1", "a0", "a1", "a2", "a3", "t0", "t1", "t2", "t3", "t4", "t5", "t6", "t7",
		"s0", "s1", "s2", "s3", "s4", "s5", "s6", "s7", "t8", "t9", "k0", "k1", "gp", "sp", "s8", "ra",
	}[r]
}

// Instructions with their operands left zero.
const (
	opBgez  word = 0x01<<26 | 1<<16
	opAddiu word = 0x09 << 26
	opOri   word = 0x0d << 26
	opLui   word = 0x0f << 26
	opLw    word = 0x23 << 26
	opSw    word = 0x2b << 26

	opAddu word = 0x21
	opAnd  word = 0x24
	opOr   word = 0x25
	opXor  word = 0x26
)

// Operand fields.
const (
	rsField        word = 31 << 21
	rtField        word = 31 << 16
	rdField        word = 31 << 11
	immediateField word = 0xffff
)

// immediate fills in an instruction that takes two registers and a constant.
func (w word) immediate(rt, rs register, value uint16) word {
	return w | word(rs)<<21 | word(rt)<<16 | word(value)
}

// registers fills in an instruction that takes three registers.
func (w word) registers(rd, rs, rt register) word {
	return w | word(rs)<<21 | word(rt)<<16 | word(rd)<<11
}

func (w word) rs() register { return register(w & rsField >> 21) }
func (w word) rt() register { return register(w & rtField >> 16) }
func (w word) rd() register { return register(w & rdField >> 11) }

func (w word) unsigned() uint16 { return uint16(w) }
func (w word) signed() int64    { return int64(int16(w)) }

// disassemble spells the instruction at an address as GNU objdump does. It knows the
// instructions of the counter sequences, with any operands, and shows others as data.
func (w word) disassemble(pc uint32) string {
	rs, rt := w.rs(), w.rt()
	switch op := w &^ (rsField | rtField | immediateField); {
	case w == 0:
		return "nop"
	case op == opLw:
		return fmt.Sprintf("lw %v,%d(%v)", rt, w.signed(), rs)
	case op == opSw:
		return fmt.Sprintf("sw %v,%d(%v)", rt, w.signed(), rs)
	case op == opAddiu && rs == zero:
		return fmt.Sprintf("li %v,%d", rt, w.signed())
	case op == opAddiu:
		return fmt.Sprintf("addiu %v,%v,%d", rt, rs, w.signed())
	case op == opOri && rs == zero:
		return fmt.Sprintf("li %v,%#x", rt, w.unsigned())
	case op == opOri:
		return fmt.Sprintf("ori %v,%v,%#x", rt, rs, w.unsigned())
	case op == opLui && rs == zero:
		return fmt.Sprintf("lui %v,%#x", rt, w.unsigned())
	case w&^(rsField|immediateField) == opBgez:
		target := pc + uint32(wordSize*(1+w.signed()))
		if rs == zero {
			return fmt.Sprintf("b %#x", target)
		}
		return fmt.Sprintf("bgez %v,%#x", rs, target)
	}
	op := w &^ (rsField | rtField | rdField)
	switch name := map[word]string{opAddu: "addu", opAnd: "and", opOr: "or", opXor: "xor"}[op]; {
	case name == "":
		return fmt.Sprintf(".word %#x", uint32(w))
	case rt == zero && (op == opAddu || op == opOr):
		return fmt.Sprintf("move %v,%v", w.rd(), rs)
	default:
		return fmt.Sprintf("%s %v,%v,%v", name, w.rd(), rs, rt)
	}
}
