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
func imageOf(t testing.TB, machine elf.Machine, words []uint64, notes ...byte) *core.Image {
	t.Helper()
	const headers = 64 + 2*56
	size, header := uint64(wordSize*len(words)), elfHeader(elf.ET_CORE, machine)
	header.Phnum = 2
	load := elf.Prog64{Type: uint32(elf.PT_LOAD), Off: headers, Vaddr: uint64(stackAt), Filesz: size, Memsz: size}
	note := elf.Prog64{Type: uint32(elf.PT_NOTE), Off: headers + size, Filesz: uint64(len(notes))}
	return openDump(t, encode(t, header, load, note, words, notes))
}

// packed returns what a packed core keeps of an image.
func packed(t testing.TB, im *core.Image) *core.Image {
	t.Helper()
	var file bytes.Buffer
	if _, err := im.WritePacked(&file); err != nil {
		t.Fatal(err)
	}
	return openDump(t, file.Bytes())
}

func openDump(t testing.TB, dump []byte) *core.Image {
	t.Helper()
	im, err := core.OpenStream(t.Context(), "dump", bytes.NewReader(dump), core.Options{Record: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = im.Close() })
	return im
}
