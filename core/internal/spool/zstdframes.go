package spool

import (
	"bufio"
	"bytes"
	"io"
	"runtime"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// The frames of a zstd stream do not depend on each other, and pzstd writes one for every few megabytes.
// They are decoded in batches, side by side.
const (
	leastBatch  = 2 << 20  // so that tiny frames do not cost a hand-over each
	mostBatch   = 40 << 20 // plain or not; pzstd -19 writes frames of 32 MiB
	mostWorkers = 8
)

// A frameDecoder decodes batches of whole frames on several threads. From the first frame that is too large
// for a batch, or is cut short or odd, it decodes the rest as one stream.
type frameDecoder struct {
	ordered chan *batch // closed after the last
	spare   chan *batch
	closed  chan struct{}
	working sync.WaitGroup
	rest    io.Reader // compressed; set before ordered is closed

	current *batch
	stream  io.ReadCloser // of the rest
}

// A batch is some frames, and what it takes to decode them.
type batch struct {
	frames, plain bytes.Buffer
	plainLimit    int
	decoder       *zstd.Decoder
	err           error
	decoded       sync.WaitGroup
}

func decodeFrames(r *bufio.Reader) io.ReadCloser {
	batches := min(runtime.GOMAXPROCS(0), mostWorkers) + 1 // one is being read
	d := &frameDecoder{
		ordered: make(chan *batch, batches), spare: make(chan *batch, batches), closed: make(chan struct{}),
	}
	for range batches {
		d.spare <- &batch{}
	}
	d.working.Go(func() { d.split(r) })
	return d
}

func (d *frameDecoder) split(r *bufio.Reader) {
	defer close(d.ordered)
	for {
		select {
		case <-d.closed:
			return
		case b := <-d.spare:
			if !b.fill(r) {
				d.rest = io.MultiReader(&b.frames, r)
				return
			}
			b.decoded.Go(b.decode)
			d.ordered <- b
		}
	}
}

// fill takes frames from r. It reports whether they are all whole, and more follows them.
func (b *batch) fill(r *bufio.Reader) bool {
	b.frames.Reset()
	for b.plainLimit = 0; max(b.plainLimit, b.frames.Len()) < leastBatch; {
		if !b.addFrame(r) {
			return false
		}
	}
	_, err := r.Peek(1)
	return err == nil
}

func (b *batch) addFrame(r *bufio.Reader) bool {
	h, ok := peekFrame(r)
	if !ok || max(h.WindowSize, h.FrameContentSize) > mostBatch || !b.take(r, frameHeaderSize(h)) {
		return false
	}
	for last := h.Skippable; !last; {
		block, ok := peekBlock(r)
		if b.plainLimit += block.plainLimit(); !ok || b.plainLimit > mostBatch || !b.take(r, block.storedSize()) {
			return false
		}
		last = block.last
	}
	return b.take(r, checksumSize(h))
}

func (b *batch) take(r io.Reader, n int64) bool {
	if int64(b.frames.Len())+n > mostBatch {
		return false
	}
	_, err := io.CopyN(&b.frames, r, n) // an error comes again in the stream
	return err == nil
}

func (b *batch) decode() {
	if b.decoder == nil {
		b.decoder, b.err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(false))
		if b.err != nil {
			return
		}
	}
	b.plain.Reset()
	b.plain.Grow(b.plainLimit)
	if b.err = b.decoder.Reset(&runExpander{source: bufio.NewReader(&b.frames)}); b.err == nil {
		_, b.err = b.decoder.WriteTo(&b.plain)
	}
}

func (d *frameDecoder) Read(p []byte) (n int, err error) {
	for d.stream == nil {
		if b := d.current; b != nil {
			if b.plain.Len() > 0 {
				return b.plain.Read(p)
			}
			if b.err != nil {
				return 0, b.err
			}
			d.spare <- b
		}
		if d.current = <-d.ordered; d.current != nil {
			d.current.decoded.Wait()
		} else if d.stream, err = decodeZstdStream(bufio.NewReader(d.rest), ahead); err != nil {
			return 0, err
		}
	}
	return d.stream.Read(p)
}

// Close waits for any read of the source that is under way.
func (d *frameDecoder) Close() error {
	close(d.closed)
	d.working.Wait()
	if d.stream == nil {
		return nil
	}
	return d.stream.Close()
}
