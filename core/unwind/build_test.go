package unwind

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"testing"

	"github.com/replay/replay/core"
)

const stackAt core.Address = 0x10000

func encode(t testing.TB, values ...any) (b []byte) {
	t.Helper()
	for _, v := range values {
		var err error
		if b, err = binary.Append(b, binary.LittleEndian, v); err != nil {
			t.Fatal(err)
		}
	}
	return b
}

func elfHeader(kind elf.Type, machine elf.Machine) elf.Header64 {
	return elf.Header64{
		Ident: [elf.EI_NIDENT]byte{0x7f, 'E', 'L', 'F', 2, 1, 1}, Type: uint16(kind), Machine: uint16(machine),
		Phoff: 64, Phentsize: 56, Phnum: 1,
	}
}

// imageOf returns a dump whose only memory is some words at stackAt.
func imageOf(t testing.TB, machine elf.Machine, words []uint64) *core.Image {
	t.Helper()
	size := uint64(wordSize * len(words))
	load := elf.Prog64{Type: uint32(elf.PT_LOAD), Off: 64 + 56, Vaddr: uint64(stackAt), Filesz: size, Memsz: size}
	dump := encode(t, elfHeader(elf.ET_CORE, machine), load, words)
	im, err := core.OpenStream(t.Context(), "dump", bytes.NewReader(dump), core.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = im.Close() })
	return im
}
