package profile

import (
	"github.com/replay/replay/replay/internal/java"
	"github.com/replay/replay/replay/internal/java/classfile"
)

// Flow says where control goes after an instruction.
type Flow struct {
	Jumps []int // a branch's target, or a switch's in the order of [Record.Switch]
	Ends  bool  // it never goes on to the next instruction
}

// Disassemble lists a method's original bytecode, as far as it is sound. line gives a bci's source line.
func Disassemble(code []byte, pool classfile.Pool, line func(bci int) int) (list []Instruction, err error) {
	for in, err := range classfile.Instructions(code, nil) {
		if err != nil {
			return list, err
		}
		list = append(list, Instruction{
			BCI: in.BCI, Line: line(in.BCI), Text: java.Decode(in.Disassemble(pool)), Flow: flowOf(in),
		})
	}
	return list, nil
}

func flowOf(in classfile.Instruction) (f Flow) {
	const ireturn = 172
	switch op := in.Opcode; {
	case op == classfile.TableSwitch || op == classfile.LookupSwitch:
		cases, otherwise := in.Cases()
		for _, c := range cases {
			f.Jumps = append(f.Jumps, c.Target)
		}
		return Flow{append(f.Jumps, otherwise), true}
	case op.IsBranch():
		return Flow{[]int{in.Target()}, op == classfile.Goto || op == classfile.GotoW}
	default:
		return Flow{Ends: ireturn <= op && op <= classfile.Return || op == classfile.Athrow || op == classfile.Ret}
	}
}
