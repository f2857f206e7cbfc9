package core

import (
	"debug/elf"
	"encoding/binary"
)

// An OS is the operating system that the process ran on, by Go's name for it.
type OS string

// The systems whose processes can be read. Android counts as Linux.
const (
	Linux   OS = "linux"
	Windows OS = "windows"
)

// An Arch is a processor, by Go's name for it. It is empty for a processor that is not listed here.
type Arch string

// The processors that have a name.
const (
	AMD64    Arch = "amd64"
	I386     Arch = "386"
	ARM64    Arch = "arm64"
	ARM      Arch = "arm"
	PPC64LE  Arch = "ppc64le"
	PPC64    Arch = "ppc64"
	S390X    Arch = "s390x"
	RISCV64  Arch = "riscv64"
	Loong64  Arch = "loong64"
	MIPSLE   Arch = "mipsle"
	MIPS     Arch = "mips"
	MIPS64LE Arch = "mips64le"
	MIPS64   Arch = "mips64"
)

// Systems lists every [OS].
func Systems() []OS { return []OS{Linux, Windows} }

// Archs lists every [Arch].
func Archs() []Arch {
	return []Arch{AMD64, I386, ARM64, ARM, PPC64LE, PPC64, S390X, RISCV64, Loong64, MIPSLE, MIPS, MIPS64LE, MIPS64}
}

func archOf(machine elf.Machine, pointerSize int, order binary.ByteOrder) Arch {
	byOrder := func(little, big Arch) Arch {
		if order == binary.LittleEndian {
			return little
		}
		return big
	}
	wide := pointerSize == 8
	switch {
	case machine == elf.EM_X86_64:
		return AMD64
	case machine == elf.EM_386:
		return I386
	case machine == elf.EM_AARCH64:
		return ARM64
	case machine == elf.EM_ARM:
		return ARM
	case machine == elf.EM_PPC64:
		return byOrder(PPC64LE, PPC64)
	case machine == elf.EM_S390 && wide:
		return S390X
	case machine == elf.EM_RISCV && wide:
		return RISCV64
	case machine == elf.EM_LOONGARCH && wide:
		return Loong64
	case machine == elf.EM_MIPS && wide:
		return byOrder(MIPS64LE, MIPS64)
	case machine == elf.EM_MIPS:
		return byOrder(MIPSLE, MIPS)
	}
	return ""
}
