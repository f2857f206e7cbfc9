package core

import (
	"debug/elf"
	"slices"
	"strconv"
	"strings"

	"github.com/replay/replay/core/internal/source"
)

// A Thread is the state of one thread when the dump was written.
type Thread struct {
	ID     int
	PC, SP Address // 0 on a machine whose registers are not known
	// Registers are the general registers in the kernel's order, as named by
	// [Image.RegisterNames]. A packed core keeps PC, SP and those that
	// [Image.Register] returned; the others are 0.
	Registers []uint64
}

// A registerSet describes elf_gregset_t.
type registerSet struct {
	names  string // "-" is padding
	pc, sp int
}

const (
	amd64Registers = "r15 r14 r13 r12 rbp rbx r11 r10 r9 r8 rax rcx rdx rsi rdi orig_rax " +
		"rip cs eflags rsp ss fs_base gs_base ds es fs gs"
	arm64Registers = "x0 x1 x2 x3 x4 x5 x6 x7 x8 x9 x10 x11 x12 x13 x14 x15 " +
		"x16 x17 x18 x19 x20 x21 x22 x23 x24 x25 x26 x27 x28 x29 x30 sp pc pstate"
	i386Registers  = "ebx ecx edx esi edi ebp eax ds es fs gs orig_eax eip cs eflags esp ss"
	armRegisters   = "r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 r11 r12 sp lr pc cpsr orig_r0"
	riscvRegisters = "pc ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 " +
		"s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6"
	mipsRegisters = "zero at v0 v1 a0 a1 a2 a3 t0 t1 t2 t3 t4 t5 t6 t7 " +
		"s0 s1 s2 s3 s4 s5 s6 s7 t8 t9 k0 k1 gp sp fp ra lo hi pc badvaddr status cause"
)

func numbered(prefix string, count int) (names string) {
	for i := range count {
		names += prefix + strconv.Itoa(i) + " "
	}
	return names
}

func (im *Image) registerSet() (registerSet, bool) {
	switch im.Machine {
	case elf.EM_X86_64:
		return registerSet{names: amd64Registers, pc: 16, sp: 19}, true
	case elf.EM_AARCH64:
		return registerSet{names: arm64Registers, pc: 32, sp: 31}, true
	case elf.EM_386:
		return registerSet{names: i386Registers, pc: 12, sp: 15}, true
	case elf.EM_ARM:
		return registerSet{names: armRegisters, pc: 15, sp: 13}, true
	case elf.EM_PPC64:
		return registerSet{names: numbered("r", 32) + "pc msr orig_r3 ctr lr xer cr", pc: 32, sp: 1}, true
	case elf.EM_S390:
		return registerSet{names: "pswm pswa " + numbered("r", 16), pc: 1, sp: 17}, true
	case elf.EM_RISCV:
		return registerSet{names: riscvRegisters, pc: 0, sp: 2}, true
	case elf.EM_MIPS:
		if im.PointerSize == 4 {
			return registerSet{names: "- - - - - - " + mipsRegisters, pc: 40, sp: 35}, true
		}
		return registerSet{names: mipsRegisters, pc: 34, sp: 29}, true
	}
	return registerSet{}, false
}

// RegisterNames returns the name of each entry of [Thread.Registers], as a
// debugger spells it. Padding is named "-".
func (im *Image) RegisterNames() []string {
	set, _ := im.registerSet()
	return strings.Fields(set.names)
}

// Register returns one of a thread's registers, if the machine has one of that name and its value
// passes a test. Only then does a packed core keep it: a register may hold any of the program's data.
func (im *Image) Register(t Thread, name string, wanted func(Address) bool) (Address, bool) {
	i := slices.Index(im.RegisterNames(), name)
	if i < 0 || i >= len(t.Registers) || !wanted(Address(t.Registers[i])) {
		return 0, false
	}
	im.record.addRegister(threadRegister{thread: t.ID, index: i})
	return Address(t.Registers[i]), true
}

// ThreadName returns the name that a thread gave itself, which only a minidump records. A packed core
// keeps the names that were asked for.
func (im *Image) ThreadName(t Thread) string {
	key := "name of thread " + strconv.Itoa(t.ID)
	for _, raw := range im.process.Threads {
		if raw.ID == t.ID && raw.Name != "" {
			im.SetNote(key, []byte(raw.Name))
		}
	}
	name, _ := im.Note(key)
	return string(name)
}

// ARM64Frames is what it takes, beyond the general registers, to walk a stack on that processor.
// A field is 0 if the dump does not give it.
type ARM64Frames struct {
	SignatureMask Address // the bits of a return address that hold its pointer authentication code
	VectorBytes   int     // the length of an SVE register
}

// ARM64Frames returns those facts of the dying thread.
func (im *Image) ARM64Frames() ARM64Frames { return ARM64Frames(im.process.ARM64) }

func (im *Image) threads(raw []source.Thread) (threads []Thread) {
	set, known := im.registerSet()
	for _, r := range raw {
		t := Thread{ID: r.ID, Registers: r.Registers}
		if known && max(set.pc, set.sp) < len(t.Registers) {
			t.PC, t.SP = Address(t.Registers[set.pc]), Address(t.Registers[set.sp])
		}
		threads = append(threads, t)
	}
	return threads
}
