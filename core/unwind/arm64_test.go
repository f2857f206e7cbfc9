package unwind

import (
	"debug/elf"
	"testing"

	"github.com/replay/replay/core"
)

// The notes are laid out as in <asm/ptrace.h>, for a kernel with 39-bit addresses and 256-bit vectors.
func TestSignedReturnAddressAboveVectorRegisters(t *testing.T) {
	const signature, returnAddress = 0x007f_ff80_0000_0000, stackAt + 8
	notes := encode(t,
		[]uint32{5, 392, uint32(elf.NT_PRSTATUS)}, []byte("CORE\x00\x00\x00\x00"), make([]byte, 392),
		[]uint32{6, 16, 0x405}, []byte("LINUX\x00\x00\x00"), []uint32{16, 16}, []uint16{32, 256, 0, 0},
		[]uint32{6, 16, 0x406}, []byte("LINUX\x00\x00\x00"), []uint64{signature, signature})
	words := make([]uint64, 16)
	words[9] = uint64(returnAddress) | 0x0012_3480_0000_0000
	// As gcc describes a frame of 16 bytes and two vectors: sp + 16 * VG + 16.
	r := &rules{returnAddress: 30, cfa: rule{
		kind: isExpression, expression: []byte("\x8f\x00\x92\x2e\x00\x40\x1e\x23\x10\x22"),
	}}
	r.registers[30] = rule{kind: atOffset, offset: -wordSize}
	callerIn := func(im *core.Image) (state, error) {
		w, _ := newWalker(im)
		return w.apply(&state{sp: stackAt}, r)
	}
	im := imageOf(t, elf.EM_AARCH64, words, notes...)
	for range 2 {
		if caller, err := callerIn(im); err != nil || caller.pc != returnAddress || caller.sp != stackAt+80 {
			t.Errorf("packed: %v; the caller is at %v, with sp %v: %v", im.Packed(), caller.pc, caller.sp, err)
		}
		im = packed(t, im)
	}
	if caller, err := callerIn(imageOf(t, elf.EM_AARCH64, words)); err == nil {
		t.Errorf("without the vector length, a caller was found at %v", caller.pc)
	}
}
