package spool

import (
	"bufio"
	"bytes"
	"io"

	"github.com/klauspost/compress/zstd"
)

// A runExpander rewrites each run-length block of a zstd stream as a raw block,
// which means the same. Most of a large core is such runs, of zeros, and the
// decoder fills them a byte at a time: several times slower than it copies.
// Everything else, damage included, passes through for the decoder to judge.
type runExpander struct {
	source *bufio.Reader

	// What comes out next, in this order.
	header  []byte
	run     []byte
	through int64

	inFrame      bool
	checksumSize int64
	headerSpace  [blockHeaderSize]byte
	runSpace     []byte
}

const (
	blockHeaderSize = 3
	maxZstdBlock    = 128 << 10
	blockTypeMask   = 0b110
	runLengthBlock  = 0b010
)

func (e *runExpander) Read(b []byte) (int, error) {
	for len(e.header) == 0 && len(e.run) == 0 && e.through == 0 {
		if e.inFrame {
			e.nextBlock()
		} else {
			e.nextFrame()
		}
	}
	for _, pending := range []*[]byte{&e.header, &e.run} {
		if len(*pending) > 0 {
			n := copy(b, *pending)
			*pending = (*pending)[n:]
			return n, nil
		}
	}
	n, err := e.source.Read(b[:min(int64(len(b)), e.through)])
	e.through -= int64(n)
	return n, err
}

func (e *runExpander) passTheRest() { e.through = 1<<63 - 1 }

func (e *runExpander) nextFrame() {
	start, _ := e.source.Peek(zstd.HeaderMaxSize) // Decode notices if too little is left
	var h zstd.Header
	if h.Decode(start) != nil {
		e.passTheRest()
		return
	}
	e.through, e.inFrame, e.checksumSize = int64(h.HeaderSize)+int64(h.SkippableSize), !h.Skippable, 0
	if h.HasCheckSum {
		e.checksumSize = 4
	}
}

func (e *runExpander) nextBlock() {
	b, err := e.source.Peek(blockHeaderSize + 1)
	if err != nil {
		e.passTheRest()
		return
	}
	size, last := int(b[0])>>3|int(b[1])<<5|int(b[2])<<13, b[0]&1 != 0
	switch {
	case size > maxZstdBlock:
		e.passTheRest()
		return
	case b[0]&blockTypeMask == runLengthBlock:
		if len(e.runSpace) < size || size > 0 && e.runSpace[0] != b[blockHeaderSize] {
			e.runSpace = bytes.Repeat(b[blockHeaderSize:], size)
		}
		e.headerSpace = [blockHeaderSize]byte{b[0] &^ blockTypeMask, b[1], b[2]}
		e.header, e.run = e.headerSpace[:], e.runSpace[:size]
		_, _ = e.source.Discard(len(b)) // they are buffered
	default:
		e.through = int64(blockHeaderSize + size)
	}
	if last {
		e.inFrame, e.through = false, e.through+e.checksumSize
	}
}

func openZstd(r *bufio.Reader, p pace) (io.ReadCloser, error) {
	options := []zstd.DOption{zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderLowmem(p == onDemand)}
	if p == onDemand {
		options = append(options, zstd.WithDecoderConcurrency(1))
	}
	d, err := zstd.NewReader(&runExpander{source: r}, options...)
	if err != nil {
		return nil, err
	}
	return d.IOReadCloser(), nil
}
