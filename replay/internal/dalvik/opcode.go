package dalvik

import (
	_ "embed"
	"fmt"
	"strconv"
	"strings"
	"sync"
)

//go:embed opcodes.tsv
var opcodeTable string

// An opcode is a kind of bytecode instruction.
type opcode struct {
	name  string // with the VM's prefix: + if the optimizer makes it, ^ if it is internal
	width int    // in code units; 0 if it is never executed
}

// An opcodeKey is the low byte of an instruction's first code unit, or all of it for a jumbo.
type opcodeKey struct {
	set   string
	value uint16
}

// The sets of opcodes.tsv. A layout row turns on SET by the constant SET_opcodes.
const (
	commonSet      = "all"
	gingerbreadSet = "gingerbread"
	jumboSet       = "jumbo"

	// jumboPrefix is the low byte that says that the high byte chooses the opcode.
	jumboPrefix = 0xff
)

var opcodes = sync.OnceValue(func() map[opcodeKey]opcode {
	table := make(map[opcodeKey]opcode)
	for line := range strings.Lines(opcodeTable) {
		if cells := strings.Fields(line); cells[0] != "#" {
			// A test reads every line, so the numbers are sound.
			value, _ := strconv.ParseUint(cells[1], 16, 16)
			width, _ := strconv.Atoi(cells[3])
			table[opcodeKey{cells[0], uint16(value)}] = opcode{cells[2], width}
		}
	}
	return table
})

// opcode identifies an instruction by its first code unit.
func (b *build) opcode(unit uint16) opcode {
	table, low := opcodes(), unit&0xff
	if low == jumboPrefix && b.Is(jumboSet+"_opcodes") {
		if op, ok := table[opcodeKey{jumboSet, unit}]; ok {
			return op
		}
		return opcode{name: fmt.Sprintf("unused-%04x", unit)}
	}
	if op, ok := table[opcodeKey{gingerbreadSet, low}]; ok && b.Is(gingerbreadSet+"_opcodes") {
		return op
	}
	return table[opcodeKey{commonSet, low}]
}
