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

// TrapReason is a reason that HotSpot records per bytecode. It has few of them,
// and files some others under these: see [Record.TrapReason].
type TrapReason string

// ManyReasons stands for two or more different reasons at one bytecode.
const ManyReasons TrapReason = "many"

// The numbers of these reasons are the same on every release.
var bytecodeReasons = [...]TrapReason{
	"", "null_check", "null_assert", "range_check", "class_check", "array_check", "intrinsic", "bimorphic",
	"profile_predicate",
}

// Recompiled reports whether a trap here made the VM discard compiled code.
func (s TrapState) Recompiled() bool { return s&trapRecompiled != 0 }

// TrapReason returns HotSpot's name for the trap taken here, or "" if none was.
// HotSpot files a branch that went the unexpected way under reasons that cannot
// occur at a branch; those are translated back.
func (r Record) TrapReason() TrapReason {
	number := r.Trap & trapManyReasons
	if int64(number) >= int64(len(bytecodeReasons)) {
		return ManyReasons
	}
	reason := bytecodeReasons[number]
	if r.Tag == Branch || r.Tag == MultiBranch {
		switch reason {
		case "intrinsic":
			return "unstable_if"
		case "range_check":
			return "unstable_fused_if"
		}
	}
	return reason
}
