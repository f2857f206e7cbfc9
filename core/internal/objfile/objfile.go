// Package objfile reads programs and libraries: as a process has loaded them, and as files on disk.
package objfile

import (
	"debug/elf"
	"errors"
	"iter"

	"github.com/replay/replay/core/internal/source"
)

const maxSymbolName = 1 << 16

// ErrNoSymbol is the error for a name that an object does not export.
var ErrNoSymbol = errors.New("no such dynamic symbol")

// Memory is the process's memory. A packed core keeps what is read, and not what is peeked at.
type Memory interface {
	Read(a source.Address, n int) ([]byte, error)
	Peek(a source.Address, n int) ([]byte, error)
	CString(a source.Address, limit int) (string, error)
	PeekCString(a source.Address, limit int) (string, error)
}

// Held returns the memory that a source itself holds, of which nothing is recorded.
func Held(space *source.Space) Memory { return held{space} }

type held struct{ *source.Space }

func (h held) Read(a source.Address, n int) ([]byte, error)        { return h.Peek(a, n) }
func (h held) CString(a source.Address, limit int) (string, error) { return h.PeekCString(a, limit) }

func (h held) PeekCString(a source.Address, limit int) (string, error) {
	return source.GatherString(a, limit, h.Piece)
}

// A Mapping is where a process has a file.
type Mapping struct {
	System  source.OS
	Format  source.Format
	Machine elf.Machine
	Base    source.Address     // where the start of the file is, or would be
	Ranges  []source.FileRange // in address order
}

// A Symbol is a named function or variable.
type Symbol struct {
	Name    string
	Address source.Address
	Size    uint64 // 0 if the format does not say
}

// A Function is the extent of one function. Its name is read only when it is asked for.
type Function struct {
	Start source.Address
	Size  uint64
	Name  func() string // valid only until the next function is yielded
}

// An Object is a program or a library in a process's memory.
type Object interface {
	// Export returns a symbol that the object exports, or [ErrNoSymbol].
	Export(name string) (Symbol, error)
	// Functions yields the exported functions that cover any of the sorted addresses, and perhaps others.
	// It only peeks, and passes over what is absent.
	Functions(sorted []source.Address) iter.Seq[Function]
	// Data returns the range of the writable variables.
	Data() (start, end source.Address)
	// UnwindIndex returns the sorted table that leads from code to its unwind entry. It is empty if there is none.
	UnwindIndex() (start, end source.Address)
}

// Load reads the headers of an object in the format of its system.
func Load(memory Memory, m Mapping) (Object, error) {
	if m.System == source.Windows {
		return loadPE(memory, m)
	}
	o, err := LoadELF(memory, m)
	if err != nil {
		return nil, err
	}
	return o, nil
}

// A readFunc returns n bytes at an offset from the start of an object.
type readFunc func(offset uint64, n int) ([]byte, error)
