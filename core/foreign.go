package core

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
)

// ErrNotCore is wrapped by the error for input that is not an ELF core dump.
var ErrNotCore = errors.New("not an ELF core dump")

// sniffSize is how much of a file tells its format.
const sniffSize = 512

func parseCoreHeader(start []byte) (header, error) {
	if !isELF(start) {
		return header{}, fmt.Errorf("%w: %s", ErrNotCore, describeForeign(start))
	}
	h, err := parseHeader(start)
	if err == nil && h.kind != elf.ET_CORE {
		err = fmt.Errorf("%w: it is a program or a library; give the core file that the crash left", ErrNotCore)
	}
	return h, err
}

// describeForeign names the format of a file and says what to use instead.
func describeForeign(start []byte) string {
	has := func(offset int, magic string) bool {
		return bytes.HasPrefix(start[min(offset, len(start)):], []byte(magic))
	}
	mentions := func(text string) bool { return bytes.Contains(start, []byte(text)) }
	const sideFiles = "`replay triage` reads the hs_err file and `replay check` the replay file that the JVM wrote beside it"
	switch {
	case len(start) == 0:
		return "it is empty; check `ulimit -c` and free space, and dump again"
	case has(0, "MDMP"), has(0, "PAGEDU"):
		return "it is a Windows minidump; open it with WinDbg or `jhsdb` on Windows; " + sideFiles
	case has(0, "\xcf\xfa\xed\xfe"), has(0, "\xce\xfa\xed\xfe"), has(0, "\xfe\xed\xfa\xce"), has(0, "\xfe\xed\xfa\xcf"):
		return "it is a Mach-O file, such as a macOS core; open it with lldb or `jhsdb` on macOS; " + sideFiles
	case has(0, "JAVA PROFILE"):
		return "it is an hprof heap dump, which holds nothing of the compiler; open it with Eclipse MAT or VisualVM, or take a core with `gcore PID`"
	case has(0, "FLR\x00"):
		return "it is a flight recording; open it with `jfr print`, or take a core with `gcore PID`"
	case has(0, "PK\x03\x04"), has(257, "ustar"), has(0, "7z\xbc\xaf"):
		return "it is an archive; unpack it and give the core file inside"
	case has(0, "BZh"):
		return "it is compressed with bzip2; pipe it in: `bzip2 -dc FILE | replay COMMAND -`"
	case has(0, "ProblemType:"):
		return "it is an Apport report; `apport-unpack FILE DIR` leaves the core in DIR/CoreDump"
	case mentions("A fatal error has been detected"), mentions("There is insufficient memory"):
		return "it is an hs_err file; `replay triage` reads those"
	case mentions("JvmtiExport "):
		return "it is a replay file; `replay check`, `profile` and `run` read those, uncompressed"
	}
	return "give the file that the kernel, `gcore` or `coredumpctl dump` wrote"
}
