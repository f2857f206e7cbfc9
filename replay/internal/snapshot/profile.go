package snapshot

import "github.com/replay/replay/replay/mdo"

// Profile is the compiler's copy of what was counted in one method. It goes by bytecode index,
// since the layout of the VM's own records depends on the release and on options.
type Profile struct {
	// Mature says that the method had run often enough for C2 to trust the counts.
	Mature bool `json:"mature,omitempty"`
	// Invocations counts those since profiling began. C2 scales the other counts by it.
	Invocations int64 `json:"invocations,omitempty"`

	Decompiles         uint32 `json:"decompiles,omitempty"`
	OverflowRecompiles uint32 `json:"overflow_recompiles,omitempty"`
	OverflowTraps      uint32 `json:"overflow_traps,omitempty"`
	// Traps counts how often compiled code was left, by HotSpot's name for the reason.
	Traps map[string]uint8 `json:"traps,omitempty"`

	// Records leaves out the instructions for which nothing was counted.
	Records    []Record   `json:"records,omitempty"`
	ExtraTraps []Trap     `json:"extra_traps,omitempty"`
	Parameters []SeenType `json:"parameters,omitempty"`
	// UnusedHandlers lists the exception handlers that never ran, which JDK 22 began to note.
	UnusedHandlers []int `json:"unused_handlers,omitempty"`

	Escape *Escape `json:"escape,omitempty"`
}

// Record is what was counted at one instruction.
type Record struct {
	BCI int `json:"bci"`
	// Counts has one number for a jump, a call or a type check; taken and not taken for a branch; and
	// the default and then each case for a switch. Where there are receivers, it leaves those out.
	Counts    []int64       `json:"counts,omitempty"`
	Receivers []Receiver    `json:"receivers,omitempty"`
	Arguments []SeenType    `json:"arguments,omitempty"`
	Result    SeenType      `json:"result,omitzero"`
	NullSeen  bool          `json:"null_seen,omitempty"`
	Trap      mdo.TrapState `json:"trap,omitempty"`
}

// Receiver is a class that a call or a type check met.
type Receiver struct {
	Class ClassID `json:"class"`
	Count int64   `json:"count"`
}

// SeenType is what was seen of one argument, parameter or result.
type SeenType struct {
	Class    ClassID `json:"class,omitempty"` // the only one
	Many     bool    `json:"many,omitempty"`
	NullSeen bool    `json:"null_seen,omitempty"`
}

// Trap is one at an instruction that has no record, or a failed guess at a type.
type Trap struct {
	BCI   int           `json:"bci"`
	State mdo.TrapState `json:"state"`
	// Speculation is the method in whose compilation the guess was made.
	Speculation MethodID `json:"speculation,omitempty"`
}

// Escape is what the VM had worked out about the objects that a method lets out. It keeps this from
// one compilation to the next, and then does not look at the method's callees again.
type Escape struct {
	Flags    mdo.EscapeFlags `json:"flags"`
	Local    uint64          `json:"local,omitempty"`
	Stack    uint64          `json:"stack,omitempty"`
	Returned uint64          `json:"returned,omitempty"`
	Modified []uint32        `json:"modified,omitempty"`
}
