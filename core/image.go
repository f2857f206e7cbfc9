// Package core reads the memory image of a dead process from an ELF core dump.
//
// It knows segments, threads, mapped files and compression, and nothing of any
// virtual machine. Memory that a dump does not hold is never read as zeros: it
// comes from the mapped file once that is shown to be the same build, or it is
// a [*Fault] that gives the address and the reason.
package core

import (
	"context"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strconv"
	"sync"
	"sync/atomic"
)

// An Address is a location in the dead process.
type Address uint64

// String returns the address in the form 0x7f00c0de.
func (a Address) String() string { return "0x" + strconv.FormatUint(uint64(a), 16) }

// Add returns the address n bytes further on.
func (a Address) Add(n int64) Address { return a + Address(n) }

// Options say where to find what a dump leaves out, and what to do on the way.
type Options struct {
	// Sysroot is a copy of the file system that the process saw.
	Sysroot string
	// Locate returns more places to look for the file mapped under a path.
	Locate func(mapped string) []string
	// Progress is called while a compressed or piped dump is read, with counts
	// of input bytes. The total is 0 if it is unknown. In the last call, which comes
	// after an error too, the two are equal.
	Progress func(done, total int64)
	// Record makes the image remember which bytes are read, for [Image.WritePacked].
	Record bool
	// Copy, if set, receives the input as it arrives, on another goroutine. It gets all of it even
	// if decoding fails, unless the input is no core or the context ends.
	Copy io.Writer
}

// An Image is an open dump. Its methods are safe for concurrent use.
type Image struct {
	OS          OS
	Arch        Arch
	Machine     elf.Machine
	PointerSize int
	ByteOrder   binary.ByteOrder
	PID         int
	Signal      Signal
	// Threads are in the dump's order. The kernel puts the dying thread first.
	Threads []Thread

	options  Options
	contents contents
	segments []segment // sorted and disjoint
	hints    [hintCount]atomic.Int32
	missing  int64 // bytes that the headers promise and the file lacks

	fileRanges []fileRange // from NT_FILE
	auxv       map[uint64]Address
	modules    func() *moduleTable
	record     *recording // nil unless Options.Record is set
	packed     bool
	absences   []absence // of a packed core

	mu      sync.Mutex
	notes   map[string][]byte
	cleanup []func() error
}

// Open opens the dump at path, or on standard input if path is "-". It may be
// compressed with zstd, gzip, lz4 or xz, and it may be cut short.
func Open(ctx context.Context, path string, opts Options) (*Image, error) {
	f, name := os.Stdin, "standard input"
	if path != "-" {
		var err error
		if f, err = os.Open(path); err != nil {
			return nil, err
		}
		defer f.Close()
		name = path
	}
	c, err := contentsOf(ctx, f, opts)
	return named(name, c, opts, err)
}

// OpenStream is like [Open], for a dump that r delivers. Errors mention the name.
func OpenStream(ctx context.Context, name string, r io.Reader, opts Options) (*Image, error) {
	c, err := readStream(ctx, r, 0, opts)
	return named(name, c, opts, err)
}

// named makes an image of c, unless getting c failed with err.
func named(name string, c contents, opts Options, err error) (*Image, error) {
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if _, spooled := c.(*blockContents); spooled {
		// A decoder's window can be most of the heap, and would let garbage grow to as much again.
		debug.FreeOSMemory()
	}
	im, err := newImage(c, opts)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", name, err), c.Close())
	}
	return im, nil
}

func newImage(c contents, opts Options) (*Image, error) {
	im := &Image{options: opts, notes: map[string][]byte{}, contents: c, cleanup: []func() error{c.Close}}
	im.modules = sync.OnceValue(im.findModules)
	if opts.Record {
		im.record = newRecording()
	}
	if err := im.parse(); err != nil {
		return nil, err
	}
	return im, nil
}

// MissingBytes returns how much was cut off the end of the dump; 0 if it is whole.
func (im *Image) MissingBytes() int64 { return im.missing }

// Close releases the dump. Views returned by Read and Peek are invalid afterwards.
func (im *Image) Close() error {
	im.mu.Lock()
	defer im.mu.Unlock()
	var err error
	for _, release := range im.cleanup {
		err = errors.Join(err, release())
	}
	im.cleanup = nil
	return err
}

func (im *Image) onClose(release func() error) {
	im.mu.Lock()
	defer im.mu.Unlock()
	im.cleanup = append(im.cleanup, release)
}

func (im *Image) format() format { return format{im.PointerSize, im.ByteOrder} }
