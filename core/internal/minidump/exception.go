package minidump

import (
	"fmt"

	"github.com/replay/replay/core/internal/source"
)

// ExceptionSize is how many bytes of an EXCEPTION_RECORD64 [DecodeException] needs.
const ExceptionSize = 48

// The values of a signal's Code for a fault in memory.
const (
	Reading = 1 + iota
	Writing
	Executing
)

// DecodeException decodes the start of an EXCEPTION_RECORD64, and also returns where it was raised.
func DecodeException(b []byte) (s source.Signal, pc source.Address) {
	const accessViolation, inPageError = 0xc0000005, 0xc0000006
	r := record(b)
	code, parameters := r.u32(0), r.u32(24)
	s.Number = int(code)
	if (code == accessViolation || code == inPageError) && parameters >= 2 {
		s.Code = map[uint64]int{0: Reading, 1: Writing, 8: Executing}[r.u64(32)]
		s.Address = source.Address(r.u64(40))
	}
	return s, source.Address(r.u64(16))
}

// ExceptionName returns the name that winbase.h gives a code, and for any other its number. It is "" for 0.
func ExceptionName(code int) string {
	name, known := map[uint32]string{
		0x80000001: "GUARD_PAGE", 0x80000002: "DATATYPE_MISALIGNMENT", 0x80000003: "BREAKPOINT",
		0x80000004: "SINGLE_STEP",
		0xc0000005: "ACCESS_VIOLATION", 0xc0000006: "IN_PAGE_ERROR", 0xc0000008: "INVALID_HANDLE",
		0xc000001d: "ILLEGAL_INSTRUCTION", 0xc0000025: "NONCONTINUABLE_EXCEPTION", 0xc0000026: "INVALID_DISPOSITION",
		0xc000008c: "ARRAY_BOUNDS_EXCEEDED", 0xc000008d: "FLT_DENORMAL_OPERAND", 0xc000008e: "FLT_DIVIDE_BY_ZERO",
		0xc000008f: "FLT_INEXACT_RESULT", 0xc0000090: "FLT_INVALID_OPERATION", 0xc0000091: "FLT_OVERFLOW",
		0xc0000092: "FLT_STACK_CHECK", 0xc0000093: "FLT_UNDERFLOW", 0xc0000094: "INT_DIVIDE_BY_ZERO",
		0xc0000095: "INT_OVERFLOW", 0xc0000096: "PRIV_INSTRUCTION", 0xc00000fd: "STACK_OVERFLOW",
		0xe06d7363: "UNCAUGHT_CXX_EXCEPTION",
	}[uint32(code)]
	switch {
	case known:
		return "EXCEPTION_" + name
	case code == 0:
		return ""
	}
	return fmt.Sprintf("EXCEPTION_%#x", uint32(code))
}
