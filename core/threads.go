package core

import (
	"debug/elf"
	"strconv"
	"strings"
)

// A Thread is the state of one thread when the dump was written.
type Thread struct {
	ID     int
	PC, SP Address // 0 on a machine whose registers are not known
	// Registers are the general registers in the kernel's order, as named by
	// [Image.RegisterNames]. A packed core keeps only those that are addresses;
	// the others are 0.
	Registers []uint64
}

// A registerSet describes elf_gregset_t.
type registerSet struct {
	names  string // "-" is padding
	pc, sp int
}

func (im *Image) registerSet() (registerSet, bool) {
	const mips = "zero at v0 v1 a0 a1 a2 a3 t0 t1 t2 t3 t4 t5 t6 t7 s0 s1 s2 s3 s4 s5 s6 s7 t8 t9 k0 k1 gp sp fp ra lo hi pc badvaddr status cause"
	switch im.Machine {
	case elf.EM_X86_64:
		return registerSet{"r15 r14 r13 r12 rbp rbx r11 r10 r9 r8 rax rcx rdx rsi rdi orig_rax rip cs eflags rsp ss fs_base gs_base ds es fs gs", 16, 19}, true
	case elf.EM_AARCH64:
		return registerSet{"x0 x1 x2 x3 x4 x5 x6 x7 x8 x9 x10 x11 x12 x13 x14 x15 x16 x17 x18 x19 x20 x21 x22 x23 x24 x25 x26 x27 x28 x29 x30 sp pc pstate", 32, 31}, true
	case elf.EM_386:
		return registerSet{"ebx ecx edx esi edi ebp eax ds es fs gs orig_eax eip cs eflags esp ss", 12, 15}, true
	case elf.EM_ARM:
		return registerSet{"r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 r11 r12 sp lr pc cpsr orig_r0", 15, 13}, true
	case elf.EM_MIPS:
		if im.PointerSize == 4 {
			return registerSet{"- - - - - - " + mips, 40, 35}, true
		}
		return registerSet{mips, 34, 29}, true
	}
	return registerSet{}, false
}

// RegisterNames returns the name of each entry of [Thread.Registers], as a
// debugger spells it. Padding is named "-".
func (im *Image) RegisterNames() []string {
	set, _ := im.registerSet()
	return strings.Fields(set.names)
}

// Offsets in NT_PRSTATUS.
const statusSignalOffset = 12

func (f format) statusIDOffset() int        { return 16 + 2*f.wordSize }
func (f format) statusRegistersOffset() int { return 32 + 10*f.wordSize }

func (im *Image) parseStatus(b []byte) {
	f := im.format()
	count := (len(b)-f.statusRegistersOffset())/f.wordSize - 1 // pr_fpvalid follows
	if count < 0 {
		return
	}
	t := Thread{ID: int(f.order.Uint32(b[f.statusIDOffset():])), Registers: make([]uint64, count)}
	for i := range t.Registers {
		t.Registers[i] = f.word(b[f.statusRegistersOffset():], i)
	}
	if set, ok := im.registerSet(); ok && max(set.pc, set.sp) < count {
		t.PC, t.SP = Address(t.Registers[set.pc]), Address(t.Registers[set.sp])
	}
	if len(im.Threads) == 0 {
		im.Signal = im.signal(int(f.order.Uint16(b[statusSignalOffset:])))
	}
	im.Threads = append(im.Threads, t)
}

// A Signal describes a signal that the process received.
type Signal struct {
	Number  int     // 0 if there was none, as in some dumps of a live process
	Name    string  // such as SIGSEGV
	Code    int     // si_code: above 0 if the kernel raised the signal
	Address Address // si_addr of a fault that the kernel raised
}

// String returns the signal's name.
func (s Signal) String() string { return s.Name }

func (im *Image) signal(number int) Signal {
	names := "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS"
	if im.Machine == elf.EM_MIPS {
		names = "HUP INT QUIT ILL TRAP ABRT EMT FPE KILL BUS SEGV SYS PIPE ALRM TERM USR1 USR2 CHLD PWR WINCH URG IO STOP TSTP CONT TTIN TTOU VTALRM PROF XCPU XFSZ"
	}
	switch list := strings.Fields(names); {
	case number == 0:
		return Signal{}
	case number > 0 && number <= len(list):
		return Signal{Number: number, Name: "SIG" + list[number-1]}
	}
	return Signal{Number: number, Name: "signal " + strconv.Itoa(number)}
}

// SiginfoSize returns how many bytes of a siginfo_t DecodeSignal needs.
func (im *Image) SiginfoSize() int { return 8 + 2*im.PointerSize }

func (im *Image) siginfoCodeOffset() int {
	if im.Machine == elf.EM_MIPS {
		return 4
	}
	return 8
}

// DecodeSignal decodes the start of a siginfo_t. It reports false if b is too short.
func (im *Image) DecodeSignal(b []byte) (Signal, bool) {
	if len(b) < im.SiginfoSize() {
		return Signal{}, false
	}
	s := im.signal(int(int32(im.ByteOrder.Uint32(b))))
	s.Code = int(int32(im.ByteOrder.Uint32(b[im.siginfoCodeOffset():])))
	switch s.Name {
	case "SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGTRAP":
		if s.Code > 0 {
			s.Address = Address(im.format().word(b[8:], 1))
		}
	}
	return s, true
}
