package unwind

import (
	"debug/elf"
	"testing"

	"github.com/replay/replay/core"
)

func TestFromContext(t *testing.T) {
	const pc, sp = stackAt + 8, stackAt + 800
	// The places of the two in a ucontext_t, from <sys/ucontext.h>.
	for machine, at := range map[elf.Machine]struct{ pc, sp int }{
		elf.EM_X86_64: {pc: 168, sp: 160}, elf.EM_AARCH64: {pc: 440, sp: 432},
	} {
		const context = 128
		words := make([]uint64, 128)
		words[(context+at.pc)/wordSize], words[(context+at.sp)/wordSize] = uint64(pc), uint64(sp)
		im := imageOf(t, machine, words)
		trace, ok := FromContext(im, stackAt+context, func(a core.Address) bool { return a == sp })
		if !ok || len(trace.Crash()) != 1 || trace.Frames[0].PC != pc || trace.Frames[0].SP != sp {
			t.Errorf("%v: %+v", machine, trace)
		}
		if _, ok := FromContext(im, stackAt+context, func(core.Address) bool { return false }); ok {
			t.Errorf("%v: a context of another stack was taken", machine)
		}
	}
}

func TestFromASignalFrameAboveUnknownCode(t *testing.T) {
	const frame, pc, sp = 64, stackAt + 8, stackAt + 800
	words := make([]uint64, 128)
	words[(frame+160)/wordSize], words[(frame+168)/wordSize] = uint64(sp), uint64(pc)
	words[(frame+184)/wordSize], words[(frame+304)/wordSize] = 0x33, 11 // cs, and si_signo
	im := imageOf(t, elf.EM_X86_64, words)
	crash := Backtrace(im, core.Thread{PC: 0x10, SP: stackAt}).Crash()
	if len(crash) != 1 || crash[0].PC != pc || crash[0].Interrupted.Signal.Name != "SIGSEGV" {
		t.Errorf("got %+v", crash)
	}
}
