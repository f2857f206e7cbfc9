// Package elfwire decodes and encodes the structures that ELF cores and ELF libraries share.
//
// It uses debug/elf for its constants only: that package wants a section table, stops at
// 65,535 segments and cannot parse an image in another process's memory.
package elfwire

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"

	"github.com/replay/replay/core/internal/source"
)

const (
	// ExtendedCount (PN_XNUM) in e_phnum says that the first section header holds the count.
	ExtendedCount = 0xffff
	// MaxHeaderSize is the size of the larger, 64-bit file header.
	MaxHeaderSize = 64
)

// ErrCut is the error for headers that end early.
var ErrCut = errors.New("the file is cut short inside its ELF headers, so no memory is left in it; " +
	"check `ulimit -c` and free space, and dump again")

// Damaged returns the error for headers that make no sense.
func Damaged(what string) error {
	return errors.New("the ELF headers are damaged (" + what + "); copy the dump again, in binary mode")
}

// A Format is the word size and byte order of an ELF image.
type Format struct{ source.Format }

// HeaderSize returns the size of the file header.
func (f Format) HeaderSize() int { return 40 + 3*f.WordSize }

// ProgramSize returns the size of a program header.
func (f Format) ProgramSize() int { return 8 + 6*f.WordSize }

// SectionSize returns the size of a section header.
func (f Format) SectionSize() int { return 16 + 6*f.WordSize }

// SectionInfoOffset returns where sh_info lies in a section header.
func (f Format) SectionInfoOffset() int { return 12 + 4*f.WordSize }

// A Header is a file header.
type Header struct {
	Format
	Kind          elf.Type
	Machine       elf.Machine
	ProgramOffset uint64
	ProgramCount  int
	SectionOffset uint64
	SectionCount  int
}

// IsELF reports whether b starts as an ELF file does.
func IsELF(b []byte) bool { return bytes.HasPrefix(b, []byte(elf.ELFMAG)) }

// ParseHeader decodes the start of a file.
func ParseHeader(b []byte) (Header, error) {
	var h Header
	if !IsELF(b) {
		return h, Damaged("wrong magic number")
	}
	if len(b) < elf.EI_NIDENT {
		return h, ErrCut
	}
	switch elf.Class(b[elf.EI_CLASS]) {
	case elf.ELFCLASS32:
		h.WordSize = 4
	case elf.ELFCLASS64:
		h.WordSize = 8
	default:
		return h, Damaged("unknown ELF class")
	}
	switch elf.Data(b[elf.EI_DATA]) {
	case elf.ELFDATA2LSB:
		h.Order = binary.LittleEndian
	case elf.ELFDATA2MSB:
		h.Order = binary.BigEndian
	default:
		return h, Damaged("unknown byte order")
	}
	if len(b) < h.HeaderSize() {
		return h, ErrCut
	}
	h.Kind = elf.Type(h.Order.Uint16(b[16:]))
	h.Machine = elf.Machine(h.Order.Uint16(b[18:]))
	h.ProgramOffset, h.SectionOffset = h.Word(b[24:], 1), h.Word(b[24:], 2)
	sizes := b[28+3*h.WordSize:]
	h.ProgramCount, h.SectionCount = int(h.Order.Uint16(sizes[4:])), int(h.Order.Uint16(sizes[8:]))
	if h.ProgramCount > 0 && int(h.Order.Uint16(sizes[2:])) != h.ProgramSize() {
		return h, Damaged("wrong size of program header")
	}
	return h, nil
}

// A Program is one program header.
type Program struct {
	Kind     elf.ProgType
	Flags    elf.ProgFlag
	Offset   uint64
	Address  source.Address
	FileSize uint64
	Size     uint64
}

// Program decodes a program header.
func (f Format) Program(b []byte) Program {
	flagsAt := 4
	if f.WordSize == 4 {
		flagsAt = 24
	}
	return Program{
		Kind:     elf.ProgType(f.Order.Uint32(b)),
		Flags:    elf.ProgFlag(f.Order.Uint32(b[flagsAt:])),
		Offset:   f.Word(b, 1),
		Address:  source.Address(f.Word(b, 2)),
		FileSize: f.Word(b, 4),
		Size:     f.Word(b, 5),
	}
}
