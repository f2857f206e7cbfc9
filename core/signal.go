package core

import (
	"debug/elf"
	"encoding/binary"
	"strconv"
	"strings"

	"github.com/replay/replay/core/internal/elfcore"
	"github.com/replay/replay/core/internal/minidump"
	"github.com/replay/replay/core/internal/source"
)

// A Signal describes a signal that the process received, or on Windows an exception.
type Signal struct {
	Number  int     // 0 if there was none, as in some dumps of a live process
	Name    string  // such as SIGSEGV or EXCEPTION_ACCESS_VIOLATION
	Code    int     // si_code: above 0 if the kernel raised the signal. On Windows: [Reading] and so on, or 0
	Address Address // si_addr of a fault that the kernel raised
	Sender  int     // the pid that sent any other signal; 0 if that is not known
}

// String returns the signal's name.
func (s Signal) String() string { return s.Name }

// Linux's signals, from number 1 on.
const (
	usualSignals = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM " +
		"STKFLT CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS"
	mipsSignals = "HUP INT QUIT ILL TRAP ABRT EMT FPE KILL BUS SEGV SYS PIPE ALRM TERM " +
		"USR1 USR2 CHLD PWR WINCH URG IO STOP TSTP CONT TTIN TTOU VTALRM PROF XCPU XFSZ"
)

// The codes of a Windows exception that is a fault in memory.
const (
	Reading   = minidump.Reading
	Writing   = minidump.Writing
	Executing = minidump.Executing
)

func (im *Image) signal(raw source.Signal) Signal {
	if im.OS == Windows {
		name := minidump.ExceptionName(raw.Number)
		return Signal{Number: raw.Number, Name: name, Code: raw.Code, Address: raw.Address}
	}
	s := Signal{Number: raw.Number, Name: im.signalName(raw.Number), Code: raw.Code}
	if s.Code <= 0 && im.ByteOrder == binary.BigEndian && im.PointerSize == 8 { // si_pid lies where si_addr does
		s.Sender = int(int32(raw.Address >> 32))
	} else if s.Code <= 0 {
		s.Sender = int(int32(raw.Address))
	}
	switch s.Name {
	case "SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGTRAP":
		if s.Code > 0 {
			s.Address = raw.Address
		}
	}
	return s
}

func (im *Image) signalName(number int) string {
	names := usualSignals
	if im.Machine == elf.EM_MIPS {
		names = mipsSignals
	}
	switch list := strings.Fields(names); {
	case number == 0:
		return ""
	case number > 0 && number <= len(list):
		return "SIG" + list[number-1]
	}
	return "signal " + strconv.Itoa(number)
}

// SiginfoSize returns how many bytes of a siginfo_t, or on Windows of an EXCEPTION_RECORD64, DecodeSignal needs.
func (im *Image) SiginfoSize() int {
	if im.OS == Windows {
		return minidump.ExceptionSize
	}
	return elfcore.SiginfoSize(im.process.Format)
}

// DecodeSignal decodes the start of a siginfo_t. It reports false if b is too short.
func (im *Image) DecodeSignal(b []byte) (Signal, bool) {
	if im.OS == Windows && len(b) >= minidump.ExceptionSize {
		raw, _ := minidump.DecodeException(b)
		return im.signal(raw), true
	}
	raw, ok := elfcore.DecodeSiginfo(im.process, b)
	return im.signal(raw), ok && im.OS != Windows
}
