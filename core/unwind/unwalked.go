package unwind

import "github.com/replay/replay/core"

// contextPlaces says where a ucontext_t of Linux has the pc and the stack pointer, on the
// processors whose stacks are not walked.
func contextPlaces(arch core.Arch) (pc, sp int64, known bool) {
	switch arch {
	case core.PPC64LE, core.PPC64:
		return 488, 240, true
	case core.S390X:
		return 48, 176, true
	case core.RISCV64:
		return 176, 192, true
	default:
		return 0, 0, false
	}
}

// topFrame is [FromContext] for such a processor. The trace has the one frame, and why there are no more.
func topFrame(im *core.Image, context core.Address, onStack func(core.Address) bool, why error) (Trace, bool) {
	pcAt, spAt, known := contextPlaces(im.Arch)
	sp, err := im.Unrecorded().Pointer(context.Add(spAt))
	if !known || err != nil || !onStack(sp) {
		return Trace{}, false
	}
	sp, _ = im.Pointer(context.Add(spAt)) // for a packed core
	pc, err := im.Pointer(context.Add(pcAt))
	return Trace{Frames: []Frame{{PC: pc, SP: sp, Interrupted: &Interruption{}}}, Err: why}, err == nil
}
