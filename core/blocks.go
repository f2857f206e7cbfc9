package core

import (
	"fmt"
	"os"
	"sync/atomic"
)

const (
	blockSize   = 64 << 10
	cachedCount = 251 // 16 MiB; prime, as a process aligns its arenas to powers of two
)

// blockContents is a dump that is loaded a block at a time. The garbage
// collector keeps a block alive for as long as a view of it exists.
type blockContents struct {
	length  int64
	load    func(index int64) ([]byte, error)
	release func() error
	cache   [cachedCount]atomic.Pointer[block]
}

type block struct {
	index int64
	data  []byte
}

func (c *blockContents) size() int64   { return c.length }
func (c *blockContents) whole() []byte { return nil }
func (c *blockContents) Close() error  { return c.release() }

func (c *blockContents) piece(offset int64, n int) ([]byte, error) {
	index := offset / blockSize
	slot := &c.cache[index%cachedCount]
	b := slot.Load()
	if b == nil || b.index != index {
		data, err := c.load(index)
		if err != nil {
			return nil, fmt.Errorf("reading the dump at offset %d: %w", offset, err)
		}
		b = &block{index, data}
		slot.Store(b)
	}
	rest := b.data[offset%blockSize:]
	n = min(n, len(rest))
	return rest[:n:n], nil
}

func (c *blockContents) view(offset int64, n int) ([]byte, error) {
	return gather(Address(offset), n, func(a Address, n int) ([]byte, error) { return c.piece(int64(a), n) })
}

// readInBlocks reads a plain file without mapping it.
func readInBlocks(f *os.File, size int64) (contents, error) {
	own, err := os.Open(f.Name())
	if err != nil {
		return nil, err
	}
	return &blockContents{length: size, release: own.Close, load: func(index int64) ([]byte, error) {
		b := make([]byte, min(blockSize, size-index*blockSize))
		_, err := own.ReadAt(b, index*blockSize)
		return b, err
	}}, nil
}
