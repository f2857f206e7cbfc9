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

func TestAWalkKeepsNoRegisterThatOnlyLooksLikeAnAddress(t *testing.T) {
	const pc, sp, data = stackAt + 8, stackAt + 800, stackAt + 16
	const rbp, rbx, rsp, rip = 15, 16, 20, 21 // words of a ucontext_t
	words := make([]uint64, 128)
	words[rbp], words[rbx], words[rsp], words[rip] = uint64(data), uint64(data), uint64(sp), uint64(pc)
	im := imageOf(t, elf.EM_X86_64, words)
	if _, ok := FromContext(im, stackAt, im.Mapped); !ok {
		t.Fatal("the context was refused")
	}
	kept := packed(t, im)
	for word, want := range map[int64]bool{rbp: false, rbx: false, rsp: true, rip: true} {
		if _, err := kept.Pointer(stackAt.Add(word * wordSize)); (err == nil) != want {
			t.Errorf("word %d: %v", word, err)
		}
	}
}
