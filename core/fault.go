package core

import (
	"cmp"
	"fmt"
)

// A Reason says why memory cannot be read.
type Reason uint8

// The values are stored in packed cores, so they never change.
const (
	// Unmapped means that the process had nothing at the address.
	Unmapped Reason = iota + 1
	// LeftOut means that the dump's writer skipped the mapping, because it was
	// never touched or because of coredump_filter. The dump does not say which.
	LeftOut
	// CutShort means that the dump ends before the bytes.
	CutShort
	// FileMissing means that the bytes are in a mapped file that was not found.
	FileMissing
	// FileDiffers means that the mapped file that was found is another build.
	FileDiffers
	// FileUnproven means that the dump holds nothing to compare the mapped file with.
	FileUnproven
	// NotKept means that a packed core does not include the bytes.
	NotKept
	// Changed means that a running process had moved on before the bytes could be copied.
	Changed
)

func (r Reason) String() string {
	switch r {
	case Unmapped:
		return "not mapped in the process"
	case LeftOut:
		return "left out of the dump"
	case CutShort:
		return "the dump is cut short"
	case FileMissing:
		return "the mapped file is missing"
	case FileDiffers:
		return "the mapped file is another build"
	case FileUnproven:
		return "the dump holds nothing to check the mapped file against"
	case NotKept:
		return "not kept in this packed core"
	case Changed:
		return "the running process changed it too fast"
	}
	return fmt.Sprintf("reason %d", uint8(r))
}

// A Fault is the error for memory that cannot be read.
type Fault struct { //nolint:errname // the usual word for a failed memory access
	Address Address // the first byte that is absent
	Reason  Reason
	File    string // the mapped file, if the reason concerns one

	advice string // Options.FileAdvice
}

func (f *Fault) Error() string {
	prefix := "cannot read " + f.Address.String()
	leftToFile := fmt.Sprintf("%s: the dump leaves it to %q", prefix, f.File)
	advice := cmp.Or(f.advice, "give the files that the process used")
	switch f.Reason {
	case Unmapped:
		return fmt.Sprintf("%s: %v, so what points there is damaged", prefix, f.Reason)
	case CutShort:
		return fmt.Sprintf("%s: %v; copy it again, or raise the limit that cut it (`ulimit -c`, free space) "+
			"and dump again", prefix, f.Reason)
	case NotKept:
		return fmt.Sprintf("%s: %v; this needs the whole core", prefix, f.Reason)
	case Changed:
		return fmt.Sprintf("%s: %v; try again, or take a core with `gcore`", prefix, f.Reason)
	case FileMissing:
		return leftToFile + ", which is missing; " + advice
	case FileDiffers:
		return leftToFile + ", and the file found is another build; " + advice
	case FileUnproven:
		return leftToFile + " and holds nothing to check that file against; dump again with coredump_filter 0x3f"
	}
	return prefix + ": " + f.Reason.String()
}
