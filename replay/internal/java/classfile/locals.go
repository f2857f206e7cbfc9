package classfile

import "encoding/binary"

// StoresTo reports whether any instruction writes to a local variable.
func StoresTo(code []byte, slot int) bool {
	const firstShort, lastShort, shortSlots = Astore + 1, Astore + 20, 4 // istore_0 to astore_3
	takesSlot := func(op Opcode) bool { return Istore <= op && op <= Astore || op == Iinc }
	for in := range Instructions(code, nil) {
		switch op := in.Opcode; {
		case firstShort <= op && op <= lastShort && int(op-firstShort)%shortSlots == slot,
			takesSlot(op) && int(in.Operands[0]) == slot,
			op == Wide && takesSlot(Opcode(in.Operands[0])) && int(binary.BigEndian.Uint16(in.Operands[1:])) == slot:
			return true
		}
	}
	return false
}
