// Package source is what every source of memory, such as an ELF core, hands to package core:
// a [Process] in plain values, with its address [Space].
package source

import (
	"debug/elf"
	"encoding/binary"
	"strconv"
	"time"
)

// PageSize is the smallest page of any supported machine.
const PageSize = 4096

// An Address is a location in the process.
type Address uint64

// String returns the address in the form 0x7f00c0de.
func (a Address) String() string { return "0x" + strconv.FormatUint(uint64(a), 16) }

// Add returns the address n bytes further on.
func (a Address) Add(n int64) Address { return a + Address(n) }

// A Format is a machine's word size and byte order.
type Format struct {
	WordSize int
	Order    binary.ByteOrder
}

// Word returns the i'th word of b.
func (f Format) Word(b []byte, i int) uint64 {
	if f.WordSize == 4 {
		return uint64(f.Order.Uint32(b[4*i:]))
	}
	return f.Order.Uint64(b[8*i:])
}

// An OS is an operating system, by Go's name for it.
type OS string

// The systems whose processes can be read.
const (
	Linux   OS = "linux"
	Windows OS = "windows"
)

// A Process is all that a source knows.
type Process struct {
	Format
	OS      OS
	Machine elf.Machine
	PID     int
	Signal  Signal
	Threads []Thread // the one that received the signal comes first
	Memory  *Space
	ARM64   ARM64
	// Partial says that the source holds only chosen ranges of memory, and does not list the others.
	Partial bool
	// Live says that the process runs on. Stops holds how long it was stopped each time.
	Live  bool
	Stops []time.Duration

	// Files are the mappings of files, in any order.
	Files []FileRange
	// InferFiles, if set, searches memory for mappings that the source does not list.
	InferFiles func() []FileRange

	// Pack is nil unless the source is a packed core.
	Pack *Pack
}

// A Thread has its general registers in the order of Linux's elf_gregset_t, on any system.
type Thread struct {
	ID        int
	Name      string // if the system keeps one
	Registers []uint64
}

// ARM64 is core.ARM64Frames.
type ARM64 struct {
	SignatureMask Address
	VectorBytes   int
}

// A Signal is what stopped the process. Its number is 0 if nothing did.
type Signal struct {
	Number, Code int
	Address      Address
}

// A FileRange is one mapping of a file.
type FileRange struct {
	Start, End Address
	Offset     uint64
	Path       string
	Stamp      uint32 // of a Windows library's build
}

// A Pack is what only a packed core has.
type Pack struct {
	Absences []Absence // in address order
	Notes    map[string][]byte
}

// An Absence gives the reason for a fault from Start up to the next absence.
// With these, a packed core fails where the whole dump did, and for the same reason.
type Absence struct {
	Start  Address
	Reason uint8 // a core.Reason
}
