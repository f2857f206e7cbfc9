package spool

import (
	"os"
	"syscall"

	"github.com/edsrzf/mmap-go"

	"github.com/replay/replay/core/internal/source"
)

// memoryContents is a mapped file or a slice.
type memoryContents struct {
	data    []byte
	mapping mmap.MMap
}

// InMemory returns contents that are the given bytes.
func InMemory(data []byte) source.Contents { return &memoryContents{data: data} }

func mapFile(f *os.File) (source.Contents, error) {
	mapping, err := mmap.Map(f, mmap.RDONLY, 0)
	if err != nil {
		return nil, err
	}
	adviseRandom(mapping)
	return &memoryContents{data: mapping, mapping: mapping}, nil
}

// MapRegular maps a file that a dump or a log names, unless it is not a regular file:
// opening a FIFO would block, and opening a device can have effects.
func MapRegular(name string) (source.Contents, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() == 0 {
		return nil, os.ErrInvalid
	}
	f, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return mapFile(f)
}

// ReadAhead prepares contents for being read from start to end, until done is called.
func ReadAhead(c source.Contents) (done func()) {
	m, ok := c.(*memoryContents)
	if !ok || m.mapping == nil {
		return func() {}
	}
	adviseNormal(m.mapping)
	return func() { adviseRandom(m.mapping) }
}

func (c *memoryContents) Size() int64   { return int64(len(c.data)) }
func (c *memoryContents) Whole() []byte { return c.data }

func (c *memoryContents) Piece(offset int64, n int) ([]byte, error) {
	return c.data[offset:][:n:n], nil
}

func (c *memoryContents) Close() error {
	if c.mapping == nil {
		return nil
	}
	return c.mapping.Unmap()
}
