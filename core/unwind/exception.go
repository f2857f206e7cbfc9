package unwind

import (
	"github.com/replay/replay/core"
	"github.com/replay/replay/core/internal/minidump"
)

// Windows delivers an exception on the stack of its thread, as a CONTEXT with an EXCEPTION_RECORD above it.
const recordAboveContext = 0x4f0

// dispatchedState reads the frame of the system's dispatcher, if that is of an exception at a pc.
func (w *walker) dispatchedState(frame, pc core.Address) (state, bool) {
	record, err := w.image.Peek(frame+recordAboveContext, minidump.ExceptionSize)
	if err != nil {
		return state{}, false
	}
	if _, raisedAt := minidump.DecodeException(record); raisedAt != pc {
		return state{}, false
	}
	record, _ = w.image.Read(frame+recordAboveContext, minidump.ExceptionSize) // cannot fail after Peek
	signal, _ := w.image.DecodeSignal(record)
	s, err := w.savedState(frame, signal)
	return s, err == nil
}

// markException notes that the state of a minidump's first thread is that of its exception. The registers
// that the system saved lie a little below, unless the dump was written with no handler running.
func (w *walker) markException(s *state) {
	const searchSize, alignment = 32 << 10, 16
	s.interrupted = &Interruption{Signal: w.image.Signal, Saved: map[string]core.Address{}}
	holds := func(slot, value core.Address) bool {
		return w.read(register{slot: slot}, func(a core.Address) bool { return a == value }) != 0
	}
	for frame := s.sp &^ (alignment - 1); s.sp-frame < searchSize; frame -= alignment {
		if savedSP := w.machine.savedSP(frame); savedSP >= s.sp || !holds(savedSP, s.sp) {
			continue
		}
		if holds(w.machine.saved(frame, w.machine.pc), s.pc) {
			if saved, err := w.savedState(frame, w.image.Signal); err == nil {
				s.interrupted = saved.interrupted
			}
			return
		}
	}
}
