// Package spool gives random access to a dump, however it arrives: it maps a plain file, and
// decodes a compressed or piped one into memory or a scratch file.
package spool

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"runtime/debug"

	"github.com/replay/replay/core/internal/source"
)

const (
	// SniffSize is how much of a file tells its format.
	SniffSize = 512
	// inMemoryLimit is the size up to which a stream, such as a packed core, needs no scratch file.
	inMemoryLimit = 24 << 20
)

// Options say what to do on the way. See core.Options for Progress and Copy.
type Options struct {
	// Accept judges the first [SniffSize] plain bytes, so that the rest of a wrong file is not decoded.
	Accept func(start []byte) error
	// Refused is wrapped by those errors of Accept after which Copy gets no more.
	Refused  error
	Progress func(done, total int64)
	Copy     io.Writer
}

// Open maps a plain file, and reads anything else as a stream.
func Open(ctx context.Context, f *os.File, opts Options) (source.Contents, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return ReadStream(ctx, f, 0, opts)
	}
	start := make([]byte, SniffSize)
	n, _ := f.ReadAt(start, 0) // an error comes again in the stream
	if opts.Copy != nil || opts.Accept(start[:n]) != nil {
		return ReadStream(ctx, f, info.Size(), opts)
	}
	// Under `ulimit -v`, a mapping that fits can still leave the runtime no room for a thread.
	if !addressSpaceIsLimited() {
		if c, err := mapFile(f); err == nil {
			return c, nil
		}
	}
	return readInBlocks(f, info.Size())
}

// ReadStream reads a dump from start to end. The size is 0 if it is unknown.
func ReadStream(ctx context.Context, r io.Reader, size int64, opts Options) (source.Contents, error) {
	c, err := decodeStream(ctx, r, size, opts)
	if err == nil && c.Whole() == nil {
		// A decoder's window can be most of the heap, and would let garbage grow to as much again.
		debug.FreeOSMemory()
	}
	return c, err
}

func decodeStream(ctx context.Context, r io.Reader, size int64, opts Options) (source.Contents, error) {
	if opts.Copy != nil {
		r = io.TeeReader(r, opts.Copy)
	}
	in := newInput(ctx, r, size, opts.Progress)
	defer in.close()
	// A copy is compressed whatever it holds, so there may be two layers.
	outer := decompress(in, in, ahead)
	defer outer.Close()
	plain := decompress(outer, in, ahead)
	defer plain.Close()
	c, err := keep(plain, in, opts.Accept)
	if opts.Copy == nil || errors.Is(err, opts.Refused) {
		return c, err
	}
	// The copy may be all that is left, so it also gets what could not be decoded.
	if failure := in.skipRest(); failure != nil && err == nil {
		return nil, errors.Join(failure, c.Close())
	}
	return c, err
}

// keep stores the uncompressed stream r, which is decoded from in.
func keep(r io.Reader, in *input, accept func([]byte) error) (source.Contents, error) {
	start := make([]byte, SniffSize)
	n, err := fill(r, start)
	if err != nil {
		return nil, err
	}
	if err := accept(start[:n]); err != nil {
		return nil, err
	}
	head := bytes.NewBuffer(start[:n])
	if in.total < inMemoryLimit/4 {
		const usualRatio = 12
		// Untouched pages cost nothing, and Grow would touch them all.
		room := make([]byte, 0, min(cmp.Or(usualRatio*in.total, inMemoryLimit), inMemoryLimit))
		head = bytes.NewBuffer(append(room, start[:n]...))
		if _, err := head.ReadFrom(io.LimitReader(r, inMemoryLimit-2*SniffSize)); err != nil {
			return nil, err
		}
		if head.Len() < inMemoryLimit-SniffSize {
			return InMemory(head.Bytes()), nil
		}
	}
	return spool(io.MultiReader(head, r), in.consumed.Load)
}

// fill reads until b is full or r ends.
func fill(r io.Reader, b []byte) (int, error) {
	n := 0
	for n < len(b) {
		count, err := r.Read(b[n:])
		n += count
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return n, err
		}
	}
	return n, nil
}
