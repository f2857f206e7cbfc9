package unwind

import (
	"debug/elf"
	"testing"
)

// Packed cores of format 1 may hold the name of the function at a return address, which is not always the caller.
func TestANoteOfTheNextFunctionNamesNoCaller(t *testing.T) {
	im := imageOf(t, elf.EM_X86_64, []uint64{0})
	im.SetNote(noteName(0x100), []byte("0 next"))
	im.SetNote(noteName(0x205), []byte("5 caller"))
	for f, want := range map[Frame]string{
		{PC: 0x100}: "next", {PC: 0x100, Calling: true}: "", {PC: 0x205, Calling: true}: "caller",
	} {
		if got, _ := f.noted(im); got != want {
			t.Errorf("%+v is in %q, want %q", f, got, want)
		}
	}
}
