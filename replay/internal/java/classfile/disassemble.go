package classfile

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"
)

var arrayTypes = [...]string{4: "boolean", "char", "float", "double", "byte", "short", "int", "long"}

// Disassemble returns the instruction as text, such as "getfield Ledger.total:J" or "ifeq 42".
// A constant that the pool does not hold, as with a nil pool, is written "#index". Names are
// as the class spells them: the caller escapes them for its medium.
func (in Instruction) Disassemble(pool Pool) string {
	if operands := in.operandText(pool); operands != "" {
		return in.Opcode.String() + " " + operands
	}
	return in.Opcode.String()
}

func (in Instruction) operandText(pool Pool) string {
	switch op, b := in.Opcode, in.Operands; {
	case op == MultiANewArray:
		return fmt.Sprintf("%s, %d", pool.Describe(in.PoolIndex()), b[2])
	case op.usesPool():
		return pool.Describe(in.PoolIndex())
	case op.IsBranch():
		return strconv.Itoa(in.Target())
	case op == TableSwitch, op == LookupSwitch:
		var text strings.Builder
		cases, otherwise := in.Cases()
		for _, c := range cases {
			fmt.Fprintf(&text, "%d: %d, ", c.Key, c.Target)
		}
		return fmt.Sprintf("{%sdefault: %d}", text.String(), otherwise)
	case op == Wide && Opcode(b[0]) == Iinc:
		return fmt.Sprintf("iinc %d, %d", binary.BigEndian.Uint16(b[1:]), s2(b[3:]))
	case op == Wide:
		return fmt.Sprintf("%v %d", Opcode(b[0]), binary.BigEndian.Uint16(b[1:]))
	case op == Iinc:
		return fmt.Sprintf("%d, %d", b[0], int8(b[1]))
	case op == Bipush:
		return strconv.Itoa(int(int8(b[0])))
	case op == Sipush:
		return strconv.Itoa(s2(b))
	case op == NewArray && int(b[0]) < len(arrayTypes) && arrayTypes[b[0]] != "":
		return arrayTypes[b[0]]
	case len(b) == 1:
		return strconv.Itoa(int(b[0]))
	}
	return ""
}

// Describe returns a constant as text: a number, a quoted string, a class name, or
// "class.name:descriptor" for a member.
func (p Pool) Describe(i Index) string {
	switch c := p.At(i); c.Tag {
	case TagInteger:
		return strconv.Itoa(int(int32(c.Bits)))
	case TagLong:
		return strconv.FormatInt(int64(c.Bits), 10) + "L"
	case TagFloat:
		return strconv.FormatFloat(float64(math.Float32frombits(uint32(c.Bits))), 'g', -1, 32) + "f"
	case TagDouble:
		return strconv.FormatFloat(math.Float64frombits(c.Bits), 'g', -1, 64) + "d"
	case TagString:
		return strconv.Quote(p.Text(c.First))
	case TagClass, TagMethodType:
		return p.Text(c.First)
	case TagFieldref, TagMethodref, TagInterfaceMethodref:
		return p.Reference(i).String()
	case TagMethodHandle:
		return "handle " + p.Reference(c.Second).String()
	case TagDynamic, TagInvokeDynamic:
		name, descriptor := p.NameAndType(c.Second)
		return name + ":" + descriptor
	default:
		return "#" + strconv.Itoa(int(i))
	}
}
