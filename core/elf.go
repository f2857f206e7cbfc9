package core

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
)

// debug/elf is used for its constants only: it wants a section table, stops at
// 65,535 segments and cannot parse an image in another process's memory.

// extendedCount (PN_XNUM) in e_phnum says that the first section header holds the count.
const extendedCount = 0xffff

// A format is the word size and byte order of an ELF image.
type format struct {
	wordSize int
	order    binary.ByteOrder
}

// word returns the i'th word of b.
func (f format) word(b []byte, i int) uint64 {
	if f.wordSize == 4 {
		return uint64(f.order.Uint32(b[4*i:]))
	}
	return f.order.Uint64(b[8*i:])
}

func (f format) headerSize() int  { return 40 + 3*f.wordSize }
func (f format) programSize() int { return 8 + 6*f.wordSize }
func (f format) sectionSize() int { return 16 + 6*f.wordSize }

// sectionInfoOffset is where sh_info lies in a section header.
func (f format) sectionInfoOffset() int { return 12 + 4*f.wordSize }

const maxHeaderSize = 64

type header struct {
	format
	kind          elf.Type
	machine       elf.Machine
	programOffset uint64
	programCount  int
	sectionOffset uint64
	sectionCount  int
}

func isELF(b []byte) bool { return bytes.HasPrefix(b, []byte(elf.ELFMAG)) }

var errHeaderCut = errors.New("the file is cut short inside its ELF headers, so no memory is left in it; check `ulimit -c` and free space, and dump again")

func parseHeader(b []byte) (header, error) {
	var h header
	if !isELF(b) {
		return h, ErrNotCore
	}
	if len(b) < elf.EI_NIDENT {
		return h, errHeaderCut
	}
	switch elf.Class(b[elf.EI_CLASS]) {
	case elf.ELFCLASS32:
		h.wordSize = 4
	case elf.ELFCLASS64:
		h.wordSize = 8
	default:
		return h, damaged("unknown ELF class")
	}
	switch elf.Data(b[elf.EI_DATA]) {
	case elf.ELFDATA2LSB:
		h.order = binary.LittleEndian
	case elf.ELFDATA2MSB:
		h.order = binary.BigEndian
	default:
		return h, damaged("unknown byte order")
	}
	if len(b) < h.headerSize() {
		return h, errHeaderCut
	}
	h.kind = elf.Type(h.order.Uint16(b[16:]))
	h.machine = elf.Machine(h.order.Uint16(b[18:]))
	h.programOffset, h.sectionOffset = h.word(b[24:], 1), h.word(b[24:], 2)
	sizes := b[28+3*h.wordSize:]
	h.programCount, h.sectionCount = int(h.order.Uint16(sizes[4:])), int(h.order.Uint16(sizes[8:]))
	if h.programCount > 0 && int(h.order.Uint16(sizes[2:])) != h.programSize() {
		return h, damaged("wrong size of program header")
	}
	return h, nil
}

func damaged(what string) error {
	return errors.New("the ELF headers are damaged (" + what + "); copy the dump again, in binary mode")
}

// A program is one program header.
type program struct {
	kind     elf.ProgType
	flags    elf.ProgFlag
	offset   uint64
	address  Address
	fileSize uint64
	size     uint64
}

func (f format) program(b []byte) program {
	flagsAt := 4
	if f.wordSize == 4 {
		flagsAt = 24
	}
	return program{
		kind:     elf.ProgType(f.order.Uint32(b)),
		flags:    elf.ProgFlag(f.order.Uint32(b[flagsAt:])),
		offset:   f.word(b, 1),
		address:  Address(f.word(b, 2)),
		fileSize: f.word(b, 4),
		size:     f.word(b, 5),
	}
}

// An object is the headers of an executable or a shared library.
type object struct {
	header
	programs []program
}

// parseObject reads headers through read, which takes offsets from the start of the file.
func parseObject(read func(offset uint64, n int) ([]byte, error)) (*object, error) {
	b, err := read(0, maxHeaderSize)
	if err != nil {
		return nil, err
	}
	h, err := parseHeader(b)
	if err != nil {
		return nil, errNotObject
	}
	if b, err = read(h.programOffset, h.programCount*h.programSize()); err != nil {
		return nil, err
	}
	o := &object{header: h, programs: make([]program, h.programCount)}
	for i := range o.programs {
		o.programs[i] = h.program(b[i*h.programSize():])
	}
	if _, ok := o.find(elf.PT_LOAD); !ok {
		return nil, errNotObject
	}
	return o, nil
}

var errNotObject = errors.New("not an ELF executable or library")

func (o *object) find(kind elf.ProgType) (program, bool) {
	for _, p := range o.programs {
		if p.kind == kind {
			return p, true
		}
	}
	return program{}, false
}

// linkedBase is the address that the linker gave to the start of the file.
func (o *object) linkedBase() Address {
	first, _ := o.find(elf.PT_LOAD)
	return first.address - Address(first.offset)
}

// slice returns n bytes of b from offset, if they are all there.
func slice(b []byte, offset, n uint64) ([]byte, bool) {
	if offset > uint64(len(b)) || n > uint64(len(b))-offset {
		return nil, false
	}
	return b[offset : offset+n : offset+n], true
}

// cString returns the text before the first NUL of b.
func cString(b []byte) string {
	text, _, _ := bytes.Cut(b, []byte{0})
	return string(text)
}
