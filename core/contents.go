package core

import (
	"os"

	"github.com/edsrzf/mmap-go"
)

// contents gives random access to the uncompressed bytes of a dump. Callers
// keep within size.
type contents interface {
	size() int64
	// whole returns all the bytes if they are addressable at once, or else nil.
	whole() []byte
	// piece returns between 1 and n bytes.
	piece(offset int64, n int) ([]byte, error)
	// view returns exactly n bytes.
	view(offset int64, n int) ([]byte, error)
	Close() error
}

// memoryContents is a mapped file or a slice.
type memoryContents struct {
	data    []byte
	mapping mmap.MMap
}

func mapFile(f *os.File) (*memoryContents, error) {
	mapping, err := mmap.Map(f, mmap.RDONLY, 0)
	if err != nil {
		return nil, err
	}
	adviseRandom(mapping)
	return &memoryContents{mapping, mapping}, nil
}

func (c *memoryContents) size() int64   { return int64(len(c.data)) }
func (c *memoryContents) whole() []byte { return c.data }

func (c *memoryContents) piece(offset int64, n int) ([]byte, error) { return c.view(offset, n) }

func (c *memoryContents) view(offset int64, n int) ([]byte, error) {
	return c.data[offset:][:n:n], nil
}

func (c *memoryContents) Close() error {
	if c.mapping == nil {
		return nil
	}
	return c.mapping.Unmap()
}
