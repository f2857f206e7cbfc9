package unwind

import (
	"cmp"
	"debug/elf"
	"slices"
	"strings"

	"github.com/replay/replay/core"
)

const (
	wordSize      = 8
	registerCount = 33 // the general registers, by their DWARF numbers
	vectorLength  = 46 // arm64's VG
)

const amd64Names = "rax rdx rcx rbx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15 rip"

// A machine is what differs between processors.
type machine struct {
	names          []string // by DWARF number
	fp, sp, pc     int
	returnAddress  uint64
	pushedByCall   int64
	addressMask    core.Address // removes a pointer authentication code
	vectorWords    core.Address // the length of an SVE register, on which a frame's size may depend
	sigreturn      string       // the code that a signal handler returns to
	siginfoOffset  int64        // in the kernel's signal frame
	contextOffset  int64        // of the saved registers, likewise
	context        []string     // their order
	signatureAt    int64        // of bytes that every signal frame has
	signatureBytes string
}

func machineFor(im *core.Image) *machine {
	switch {
	case im.PointerSize != wordSize:
	case im.OS == core.Windows && im.Machine == elf.EM_X86_64:
		return &machine{
			names: strings.Fields(amd64Names),
			fp:    6, sp: 7, pc: 16, returnAddress: 16, pushedByCall: wordSize, addressMask: 1<<64 - 1,
			siginfoOffset: recordAboveContext, contextOffset: 0x78, context: strings.Fields(encodedRegisters + " rip"),
		}
	case im.OS == core.Windows:
	case im.Machine == elf.EM_X86_64:
		return &machine{
			names: strings.Fields(amd64Names),
			fp:    6, sp: 7, pc: 16, returnAddress: 16, pushedByCall: wordSize, addressMask: 1<<64 - 1,
			sigreturn:     "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05", // mov $15, %rax; syscall
			siginfoOffset: 304, contextOffset: 40,
			context:     strings.Fields("r8 r9 r10 r11 r12 r13 r14 r15 rdi rsi rbp rbx rdx rax rcx rsp rip"),
			signatureAt: 184, signatureBytes: "\x33\x00\x00\x00\x00\x00", // cs, gs and fs
		}
	case im.Machine == elf.EM_AARCH64:
		names := im.RegisterNames()[:registerCount]
		// Where a dump does not say, as qemu's do not, addresses have the usual 48 bits.
		signature := cmp.Or(im.ARM64Frames().SignatureMask, 0xffff<<48)
		return &machine{
			names: names,
			fp:    29, sp: 31, pc: 32, returnAddress: 30,
			addressMask: ^signature, vectorWords: core.Address(im.ARM64Frames().VectorBytes / wordSize),
			sigreturn:     "\x68\x11\x80\xd2\x01\x00\x00\xd4", // mov x8, #139; svc #0
			contextOffset: 312, context: names,
			signatureAt: 592, signatureBytes: "\x01\x80\x50\x46\x10\x02\x00\x00", // the FPSIMD record's header
		}
	}
	return nil
}

// number returns a register's DWARF number, or -1.
func (m *machine) number(name string) int { return slices.Index(m.names, name) }

func (m *machine) plain(a core.Address) core.Address { return a & m.addressMask }

// atEntry returns the rules for the first instruction of any function.
func (m *machine) atEntry() *rules {
	r := &rules{returnAddress: m.returnAddress, cfa: rule{register: uint64(m.sp), offset: m.pushedByCall}}
	if m.pushedByCall != 0 {
		r.registers[m.returnAddress] = rule{kind: atOffset, offset: -wordSize}
	}
	return r
}

// withFramePointer returns the rules for a function that keeps a frame pointer.
func (m *machine) withFramePointer() *rules {
	r := &rules{returnAddress: m.returnAddress, cfa: rule{register: uint64(m.fp), offset: 2 * wordSize}}
	r.registers[m.fp] = rule{kind: atOffset, offset: -2 * wordSize}
	r.registers[m.returnAddress] = rule{kind: atOffset, offset: -wordSize}
	return r
}
