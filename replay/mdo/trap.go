package mdo

// TrapState says why compiled code was abandoned at a bytecode; zero is never.
// It has the 32-bit form of JDK 11 and later, whatever the header's form.
type TrapState uint32

const (
	trapRecompiled  TrapState = 1 << 31
	trapManyReasons           = trapRecompiled - 1
)

// widenTrapState converts the four-bit form, whose parts are the same.
func widenTrapState(narrow uint8) TrapState {
	state := TrapState(narrow & 7)
	if state == 7 {
		state = trapManyReasons
	}
	if narrow&8 != 0 {
		state |= trapRecompiled
	}
	return state
}
