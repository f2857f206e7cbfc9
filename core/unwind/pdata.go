package unwind

import (
	"encoding/binary"
	"errors"
	"strings"

	"github.com/replay/replay/core"
)

// Windows on x64 describes each function's prolog in .pdata, as a list of steps to undo.
// Microsoft's "x64 exception handling" is the specification.

// The operations of an UNWIND_CODE.
const (
	pushRegister = iota
	allocateLarge
	allocateSmall
	setFramePointer
	saveRegister
	saveRegisterFar
	describeEpilog
	spareCode
	saveVector
	saveVectorFar
	pushMachineFrame
)

// encodedRegisters are in the order of their numbers in unwind codes and in instructions.
const encodedRegisters = "rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15"

// A runtimeFunction is a row of .pdata: a range of code, and where its UNWIND_INFO is.
type runtimeFunction struct{ begin, end, info core.Address }

const runtimeFunctionSize = 12

func readRuntimeFunction(im *core.Image, base, at core.Address) (runtimeFunction, error) {
	b, err := im.Read(at, runtimeFunctionSize)
	if err != nil {
		return runtimeFunction{}, err
	}
	field := func(i int) core.Address { return base + core.Address(binary.LittleEndian.Uint32(b[4*i:])) }
	return runtimeFunction{begin: field(0), end: field(1), info: field(2)}, nil
}

func findRuntimeFunction(im *core.Image, module *core.Module, pc core.Address) (runtimeFunction, error) {
	table, end, err := module.UnwindIndex()
	if err != nil {
		return runtimeFunction{}, err
	}
	for low, high := int64(0), int64(end-table)/runtimeFunctionSize; low < high; {
		mid := (low + high) / 2
		switch f, err := readRuntimeFunction(im, module.Base, table.Add(mid*runtimeFunctionSize)); {
		case err != nil:
			return f, err
		case pc < f.begin:
			high = mid
		case pc >= f.end:
			low = mid + 1
		case f.info&1 != 0: // it points to another row, whose description it shares
			return readRuntimeFunction(im, module.Base, f.info-1)
		default:
			return f, nil
		}
	}
	return runtimeFunction{}, errNoEntry
}

// An undoing turns a frame's state into its caller's, one step of the prolog at a time.
type undoing struct {
	*walker
	state
	base      core.Address // of the module
	numbers   []int        // by encoded number, the index among the state's registers
	trapFrame bool         // the caller was interrupted, and its pc and sp are already known
}

// stepByPdata returns the state of the caller of s, whose code at an address is in a module.
func (w *walker) stepByPdata(s *state, module *core.Module, at core.Address) (state, error) {
	u := undoing{walker: w, state: state{sp: s.sp, registers: s.registers}, base: module.Base}
	for name := range strings.FieldsSeq(encodedRegisters) {
		u.numbers = append(u.numbers, w.machine.number(name))
	}
	f, err := findRuntimeFunction(w.image, module, at)
	switch {
	case errors.Is(err, errNoEntry) && s.exact: // a leaf needs no entry, and moves nothing
	case err != nil:
		return state{}, err
	case s.exact && u.finishEpilog(f, s.pc):
	default:
		if err := u.undoPrologs(f, s.pc); err != nil {
			return state{}, err
		}
	}
	if u.trapFrame {
		if dispatched, ok := w.dispatchedState(s.sp, u.pc); ok {
			return dispatched, nil
		}
		return u.state, nil
	}
	return u.returned()
}

// returned pops the return address. A thread's first function has a null one.
func (u *undoing) returned() (state, error) {
	if u.holds(u.sp, "\x00\x00\x00\x00\x00\x00\x00\x00") {
		return state{}, errRoot
	}
	u.pc = u.read(register{slot: u.sp}, u.image.Mapped)
	if u.pc == 0 {
		return state{}, errors.New("its return address is absent or damaged")
	}
	u.sp += wordSize
	return u.state, nil
}

// undoPrologs follows the chain from a part of a function, such as its cold code, to its entry.
func (u *undoing) undoPrologs(f runtimeFunction, pc core.Address) error {
	const headSize, chained, maxChain = 4, 4 << 3, 32
	done := uint64(pc - f.begin)
	for range maxChain {
		head, err := u.image.Read(f.info, headSize)
		if err != nil {
			return err
		}
		if version := head[0] & 7; version != 1 && version != 2 {
			return errDamaged
		}
		count := int64(head[2])
		codes, err := u.image.Read(f.info+headSize, int(2*count))
		if err != nil {
			return err
		}
		if err := u.undoProlog(codes, head[3], done); err != nil || head[0]&chained == 0 {
			return err
		}
		if f, err = readRuntimeFunction(u.image, u.base, f.info.Add(headSize+2*(count+count&1))); err != nil {
			return err
		}
		done = 1<<64 - 1
	}
	return errDamaged
}

// A prologStep is one unwind code, with its operand decoded.
type prologStep struct {
	end      uint64 // the offset of the next instruction
	op, info uint64
	operand  int64
}

func decodeSteps(codes []byte) (steps []prologStep, err error) {
	c := cursor{b: codes, order: binary.LittleEndian}
	for len(c.b) > 0 {
		end, both := c.unsigned(1), c.unsigned(1)
		step := prologStep{end: end, op: both & 0xf, info: both >> 4}
		switch op := step.op; {
		case op == allocateSmall:
			step.operand = wordSize * int64(step.info+1)
		case op == allocateLarge && step.info == 0, op == saveRegister, op == saveVector:
			step.operand = wordSize * int64(c.unsigned(2))
		case op == allocateLarge, op == saveRegisterFar, op == saveVectorFar, op == spareCode:
			step.operand = int64(c.unsigned(4))
		case op > pushMachineFrame:
			c.fail()
		}
		steps = append(steps, step)
	}
	return steps, c.err
}

// undoProlog undoes the steps that end within the first bytes, those that are done, of a function.
func (u *undoing) undoProlog(codes []byte, framePointer byte, done uint64) error {
	steps, err := decodeSteps(codes)
	if err != nil {
		return err
	}
	// Saved registers are placed from the stack pointer as the prolog left it, which alloca may have moved since.
	frame, established := u.sp, framePointer&0xf != 0
	for _, step := range steps {
		established = established && (step.op != setFramePointer || step.end <= done)
	}
	if established {
		pointer := u.stackAddress(&u.state, u.registers[u.numbers[framePointer&0xf]])
		if pointer == 0 {
			return errors.New("its frame pointer is absent or damaged")
		}
		frame = pointer - 16*core.Address(framePointer>>4)
	}
	for _, step := range steps {
		if step.end > done {
			continue
		}
		switch step.op {
		case pushRegister:
			u.pop(step.info)
		case allocateLarge, allocateSmall:
			u.sp = u.sp.Add(step.operand)
		case setFramePointer:
			u.sp = frame
		case saveRegister, saveRegisterFar:
			u.registers[u.numbers[step.info]] = register{slot: frame.Add(step.operand)}
		case pushMachineFrame:
			if err := u.popTrapFrame(u.sp.Add(wordSize * int64(step.info))); err != nil {
				return err
			}
		}
	}
	return nil
}

func (u *undoing) pop(encoded uint64) {
	u.registers[u.numbers[encoded]] = register{slot: u.sp}
	u.sp += wordSize
}

// popTrapFrame reads rip and rsp as the processor pushes them. They count even when they are wild.
func (u *undoing) popTrapFrame(at core.Address) (err error) {
	u.trapFrame, u.exact = true, true
	if u.pc, err = u.image.Pointer(at); err != nil {
		return err
	}
	u.sp, err = u.image.Pointer(at + 3*wordSize)
	return err
}
