package unwind

import (
	"errors"

	"github.com/replay/replay/core"
)

// holds reports whether memory has the given bytes. A packed core keeps them only if so.
func (w *walker) holds(a core.Address, want string) bool {
	if b, err := w.image.Peek(a, len(want)); err != nil || string(b) != want {
		return false
	}
	_, err := w.image.Read(a, len(want))
	return err == nil
}

func (w *walker) returnsFromSignal(pc core.Address) bool {
	return w.machine.sigreturn != "" && w.holds(pc, w.machine.sigreturn)
}

// interruptedState reads the kernel's signal frame.
func (w *walker) interruptedState(frame core.Address) (state, error) {
	info, err := w.image.Read(frame.Add(w.machine.siginfoOffset), w.image.SiginfoSize())
	if err != nil {
		return state{}, err
	}
	signal, _ := w.image.DecodeSignal(info)
	return w.savedState(frame, signal)
}

// savedState finds the registers in a signal frame.
func (w *walker) savedState(frame core.Address, signal core.Signal) (s state, err error) {
	m := w.machine
	s = state{exact: true, interrupted: &Interruption{Signal: signal, Saved: map[string]core.Address{}}}
	for i, name := range m.context {
		slot := frame.Add(m.contextOffset + int64(i*wordSize))
		s.registers[m.number(name)] = register{slot: slot}
		s.interrupted.Saved[name] = slot
	}
	// These two count even when they are wild: that may be the crash.
	if s.pc, err = w.image.Pointer(s.registers[m.pc].slot); err != nil {
		return state{}, err
	}
	s.sp, err = w.image.Pointer(s.registers[m.sp].slot)
	return s, err
}

// searchSignalFrame looks up the stack for a signal frame. It recovers the crash
// when the handler's own frames cannot be walked, as when libc is not at hand.
func (w *walker) searchSignalFrame(sp core.Address) (state, bool) {
	const searchSize, alignment = 128 << 10, 16
	m := w.machine
	for frame := sp &^ (alignment - 1); m.signatureBytes != "" && frame < sp+searchSize; frame += alignment {
		_, err := w.image.Peek(frame.Add(m.signatureAt), 1)
		if fault, ok := errors.AsType[*core.Fault](err); ok && fault.Reason != core.NotKept {
			break
		}
		if err == nil && w.isSignalFrame(frame) {
			s, err := w.interruptedState(frame)
			return s, err == nil
		}
	}
	return state{}, false
}

// isSignalFrame reports whether frame looks like one that was pushed just below the interrupted stack.
func (w *walker) isSignalFrame(frame core.Address) bool {
	const maxFrameSize, maxSignal = 64 << 10, 64
	m := w.machine
	if !w.holds(frame.Add(m.signatureAt), m.signatureBytes) {
		return false
	}
	sp := w.read(register{slot: m.savedSP(frame)}, func(sp core.Address) bool { return sp-frame < maxFrameSize })
	info, _ := w.image.Peek(frame.Add(m.siginfoOffset), w.image.SiginfoSize())
	signal, _ := w.image.DecodeSignal(info)
	return sp > frame && signal.Number > 0 && signal.Number <= maxSignal
}
