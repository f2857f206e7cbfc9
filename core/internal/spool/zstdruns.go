package spool

import (
	"bufio"
	"bytes"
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
	h, ok := peekFrame(e.source)
	if !ok {
		e.passTheRest()
		return
	}
	e.through, e.inFrame, e.checksumSize = frameHeaderSize(h), !h.Skippable, checksumSize(h)
}

func (e *runExpander) nextBlock() {
	block, ok := peekBlock(e.source)
	switch {
	case !ok:
		e.passTheRest()
		return
	case block.kind == runLengthBlock:
		b, size := block.start, block.size
		if len(e.runSpace) < size || size > 0 && e.runSpace[0] != b[blockHeaderSize] {
			e.runSpace = bytes.Repeat(b[blockHeaderSize:], size)
		}
		e.headerSpace = [blockHeaderSize]byte{b[0] &^ blockTypeMask, b[1], b[2]}
		e.header, e.run = e.headerSpace[:], e.runSpace[:size]
		_, _ = e.source.Discard(len(b)) // they are buffered
	default:
		e.through = block.storedSize()
	}
	if block.last {
		e.inFrame, e.through = false, e.through+e.checksumSize
	}
}
