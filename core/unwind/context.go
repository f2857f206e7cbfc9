package unwind

import (
	"slices"

	"github.com/replay/replay/core"
)

// FromContext walks a stack from the registers that a program kept in a ucontext_t or a CONTEXT. It reports
// false, and a packed core keeps nothing, unless the stack pointer there passes the test.
func FromContext(im *core.Image, context core.Address, onStack func(core.Address) bool) (Trace, bool) {
	w, err := newWalker(im)
	if err != nil {
		return topFrame(im, context, onStack, err)
	}
	const siginfoSize = 128
	m, frame := w.machine, context
	if m.siginfoOffset == 0 { // the kernel's frame has the siginfo_t first
		frame -= siginfoSize
	}
	sp, err := im.Peek(m.savedSP(frame), wordSize)
	if err != nil || !onStack(core.Address(im.ByteOrder.Uint64(sp))) {
		return Trace{}, false
	}
	s, err := w.savedState(frame, core.Signal{}) // the copy has no siginfo_t beside it
	if err != nil {
		return Trace{Err: err}, false
	}
	return w.walk(s), true
}

// savedSP returns where a signal frame keeps the interrupted stack pointer.
func (m *machine) savedSP(frame core.Address) core.Address { return m.saved(frame, m.sp) }

func (m *machine) saved(frame core.Address, register int) core.Address {
	return frame.Add(m.contextOffset + int64(wordSize*slices.Index(m.context, m.names[register])))
}
