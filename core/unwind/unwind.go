// Package unwind recovers native call stacks from a dump, on Linux amd64 and arm64 and on Windows amd64,
// and names their functions.
//
// It reads only the stack slots and unwind entries that a walk needs, so a
// packed core gives the same answers without holding whole stacks.
package unwind

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/replay/replay/core"
)

const (
	maxFrames  = 1 << 17 // more than a runaway recursion fits into a compiler thread's stack
	maxSignals = 256     // only signal frames can lead down the stack, and so into a cycle
)

// The errors of a [Trace] that has no frame beyond the registers themselves.
var (
	ErrNotWalked   = errors.New("native stacks are not walked")
	ErrNoRegisters = errors.New("the dump has no registers for the thread")
)

// A Frame is one activation of a function.
type Frame struct {
	PC, SP core.Address
	// Calling says that PC is a return address, as it is in all but a thread's top frame and an interrupted one.
	Calling bool
	// FP is the frame pointer register, or 0 if it does not point into the stack.
	FP core.Address
	// Interrupted is set if a signal stopped this frame at PC.
	Interrupted *Interruption
}

// An Interruption is what the kernel saved when it delivered a signal.
type Interruption struct {
	Signal core.Signal
	// Saved says where each general register is, by name. They may hold the
	// application's data, so test one with [core.Image.Peek] before reading it.
	Saved map[string]core.Address
}

// A Trace is a call stack, innermost frame first. It ends at the thread's first
// function or with the first frame of generated code, which has no unwind tables.
type Trace struct {
	Frames []Frame
	Err    error // why the walk ended before that, if it did
}

// Crash returns the frames from the outermost interrupted one on: the stack as
// it was before any signal handler ran. It is nil if no handler was running.
func (t Trace) Crash() []Frame {
	for i, f := range slices.Backward(t.Frames) {
		if f.Interrupted != nil {
			return t.Frames[i:]
		}
	}
	return nil
}

// Backtrace walks a thread's stack, through any signal handlers.
func Backtrace(im *core.Image, thread core.Thread) Trace {
	w, err := newWalker(im)
	if err != nil {
		return Trace{Frames: []Frame{{PC: thread.PC, SP: thread.SP}}, Err: err}
	}
	if thread.SP == 0 {
		return Trace{Frames: []Frame{{}}, Err: ErrNoRegisters}
	}
	s := state{pc: thread.PC, sp: thread.SP, exact: true}
	w.thread = thread
	for r, name := range w.machine.names {
		s.registers[r] = register{live: name}
	}
	if im.OS == core.Windows && im.Signal.Number != 0 && thread.ID == im.Threads[0].ID {
		w.markException(&s)
	}
	return w.walk(s)
}

// From walks a stack from a frame whose PC is a return address.
func From(im *core.Image, pc, sp, fp core.Address) Trace {
	w, err := newWalker(im)
	if err != nil {
		return Trace{Frames: []Frame{{PC: pc, SP: sp, Calling: true, FP: fp}}, Err: err}
	}
	s := state{pc: pc, sp: sp}
	s.registers[w.machine.fp] = register{value: fp}
	return w.walk(s)
}

type walker struct {
	image   *core.Image
	machine *machine
	thread  core.Thread             // whose registers the walk starts from, if any
	rules   map[core.Address]*rules // by PC, since deep stacks repeat themselves
}

func newWalker(im *core.Image) (*walker, error) {
	m := machineFor(im)
	if m == nil {
		return nil, fmt.Errorf("%w on %s/%s", ErrNotWalked, im.OS, cmp.Or(string(im.Arch), im.Machine.String()))
	}
	return &walker{image: im, machine: m, rules: map[core.Address]*rules{}}, nil
}

// A state is the registers of one frame.
type state struct {
	pc, sp      core.Address
	exact       bool // pc is not a return address
	registers   [registerCount]register
	interrupted *Interruption
}

// A register is a value, or the place of one, which is read only when it is needed.
type register struct {
	value core.Address
	slot  core.Address // on the stack
	live  string       // the name of one of the thread's own
}

// read returns a register's value if that passes a test, or else 0. Only then does a packed core keep it.
func (w *walker) read(r register, wanted func(core.Address) bool) core.Address {
	passes := func(value core.Address) bool { return wanted(w.machine.plain(value)) }
	var value core.Address
	switch {
	case r.live != "":
		value, _ = w.image.Register(w.thread, r.live, passes)
	case r.slot != 0:
		b, err := w.image.Peek(r.slot, wordSize)
		if err == nil && passes(core.Address(w.image.ByteOrder.Uint64(b))) {
			value, _ = w.image.Pointer(r.slot) // cannot fail after Peek
		}
	case passes(r.value):
		value = r.value
	}
	return w.machine.plain(value)
}

// stackAddress returns a register's value if that points into the stack of s, or else 0. Apart from return
// addresses a walk needs no other kind, and a number that merely falls in the heap's range is the program's data.
func (w *walker) stackAddress(s *state, r register) core.Address {
	const redZone, largestFrame = 128, 64 << 20
	return w.read(r, func(a core.Address) bool { return a-(s.sp-redZone) < largestFrame && w.image.Mapped(a) })
}

func (w *walker) get(s *state, r uint64) core.Address {
	switch {
	case r == uint64(w.machine.sp):
		return s.sp
	case r == uint64(w.machine.pc):
		return s.pc
	case r < registerCount:
		return w.stackAddress(s, s.registers[r])
	case r == vectorLength:
		return w.machine.vectorWords
	}
	return 0
}

var errRoot = errors.New("no caller")

func (w *walker) walk(s state) Trace {
	var t Trace
	for signals := 0; len(t.Frames) < maxFrames && signals < maxSignals; {
		if s.interrupted != nil {
			signals++
		}
		t.Frames = append(t.Frames, Frame{
			PC: s.pc, SP: s.sp, FP: w.stackAddress(&s, s.registers[w.machine.fp]),
			Calling: !s.exact && !w.returnsFromSignal(s.pc), Interrupted: s.interrupted,
		})
		caller, err := w.step(&s)
		if errors.Is(err, errRoot) {
			return t
		}
		// A handler may run on another stack, but ordinary callers are always further up.
		if err == nil && caller.interrupted == nil && (caller.sp < s.sp || caller.sp == s.sp && !s.exact) {
			err = errors.New("the stack is damaged")
		}
		if err != nil {
			var found bool
			caller, found = w.searchSignalFrame(s.sp)
			if !found {
				t.Err = fmt.Errorf("no caller found for %v: %w", s.pc, err)
				return t
			}
		}
		s = caller
	}
	t.Err = fmt.Errorf("the stack has more than %d frames or %d nested signals", maxFrames, maxSignals)
	return t
}

// step returns the state of the caller of s.
func (w *walker) step(s *state) (state, error) {
	if w.returnsFromSignal(s.pc) {
		return w.interruptedState(s.sp)
	}
	at := s.pc
	if !s.exact {
		at-- // a call that does not return may be the last instruction of its function
	}
	module := w.image.ModuleAt(at)
	switch {
	case module == nil && s.exact && !w.image.Mapped(at):
		return w.apply(s, w.machine.atEntry()) // a call through a wild pointer
	case module == nil:
		return state{}, errRoot
	case w.image.OS == core.Windows:
		return w.stepByPdata(s, module, at)
	}
	r := w.rules[at]
	if r == nil {
		var err error
		if r, err = findRules(w.image, module, at); errors.Is(err, errNoEntry) {
			r = w.machine.withFramePointer()
		} else if err != nil {
			// Without a library's tables its frame pointers cannot be trusted, so look for better first.
			if caller, found := w.searchSignalFrame(s.sp); found {
				return caller, nil
			}
			r = w.machine.withFramePointer()
		}
		w.rules[at] = r
	}
	return w.apply(s, r)
}

func (w *walker) apply(s *state, r *rules) (state, error) {
	if r.returnAddress >= registerCount || r.registers[r.returnAddress].kind == undefined {
		return state{}, errRoot
	}
	cfa, err := w.frameAddress(s, r)
	if err != nil {
		return state{}, err
	}
	caller := state{sp: cfa, registers: s.registers}
	for i, rule := range r.registers {
		if rule.kind != unchanged {
			caller.registers[i] = w.follow(s, cfa, rule)
		}
	}
	caller.pc = w.read(caller.registers[r.returnAddress], w.image.Mapped)
	if caller.pc == 0 {
		return state{}, errors.New("its return address is absent or damaged")
	}
	return caller, nil
}

// frameAddress returns the stack pointer as it was before the call.
func (w *walker) frameAddress(s *state, r *rules) (core.Address, error) {
	if r.cfa.kind == isExpression {
		return w.evaluate(s, r.cfa.expression, nil)
	}
	base := w.get(s, r.cfa.register)
	if base == 0 {
		return 0, errors.New("its frame pointer is absent or damaged")
	}
	return base.Add(r.cfa.offset), nil
}

// follow returns the caller's register; the zero register if it cannot be recovered.
func (w *walker) follow(s *state, cfa core.Address, r rule) register {
	switch r.kind {
	case atOffset:
		return register{slot: cfa.Add(r.offset)}
	case isOffset:
		return register{value: cfa.Add(r.offset)}
	case inRegister:
		if r.register < registerCount && r.register != uint64(w.machine.sp) {
			return s.registers[r.register]
		}
		return register{value: w.get(s, r.register)}
	case atExpression:
		slot, _ := w.evaluate(s, r.expression, []core.Address{cfa})
		return register{slot: slot}
	case isExpression:
		value, _ := w.evaluate(s, r.expression, []core.Address{cfa})
		return register{value: value}
	case unchanged, undefined:
	}
	return register{}
}
