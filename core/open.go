package core

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
)

// inMemoryLimit is the size up to which a stream, such as a packed core, needs no scratch file.
const inMemoryLimit = 24 << 20

// contentsOf maps a plain file, and reads anything else as a stream.
func contentsOf(ctx context.Context, f *os.File, opts Options) (contents, error) {
	info, err := f.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("%w: it is a directory; give the core file", ErrNotCore)
	case !info.Mode().IsRegular():
		return readStream(ctx, f, 0, opts)
	}
	var magic [4]byte
	if _, err := f.ReadAt(magic[:], 0); err != nil || !isELF(magic[:]) || opts.Copy != nil {
		return readStream(ctx, f, info.Size(), opts)
	}
	// Under `ulimit -v`, a mapping that fits can still leave the runtime no room for a thread.
	if !addressSpaceIsLimited() {
		if c, err := mapFile(f); err == nil {
			return c, nil
		}
	}
	return readInBlocks(f, info.Size())
}

// readStream reads a dump from start to end. The size is 0 if it is unknown.
func readStream(ctx context.Context, r io.Reader, size int64, opts Options) (contents, error) {
	if opts.Copy != nil {
		r = io.TeeReader(r, opts.Copy)
	}
	in := newInput(ctx, r, size, opts.Progress)
	defer in.close()
	// A copy is compressed whatever it holds, so there may be two layers.
	outer := decompress(in, in)
	defer outer.Close()
	plain := decompress(outer, in)
	defer plain.Close()
	c, err := keep(plain, in)
	if opts.Copy == nil || errors.Is(err, ErrNotCore) {
		return c, err
	}
	// The copy may be all that is left, so it also gets what could not be decoded.
	if failure := in.skipRest(); failure != nil && err == nil {
		return nil, errors.Join(failure, c.Close())
	}
	return c, err
}

// keep stores the uncompressed stream r, which is decoded from in.
func keep(r io.Reader, in *input) (contents, error) {
	start := make([]byte, sniffSize)
	n, err := fill(r, start)
	if err != nil {
		return nil, err
	}
	if _, err := parseCoreHeader(start[:n]); err != nil {
		return nil, err
	}
	head := bytes.NewBuffer(start[:n])
	if in.total < inMemoryLimit/4 {
		const usualRatio = 12
		head.Grow(int(min(cmp.Or(usualRatio*in.total, inMemoryLimit), inMemoryLimit))) // untouched pages cost nothing
		if _, err := head.ReadFrom(io.LimitReader(r, inMemoryLimit-2*sniffSize)); err != nil {
			return nil, err
		}
		if head.Len() < inMemoryLimit-sniffSize {
			return &memoryContents{data: head.Bytes()}, nil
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
