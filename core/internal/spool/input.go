package spool

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
)

// An input reads ahead of its consumer on a goroutine of its own. That overlaps
// waiting with decoding, and lets a context end a read from a silent pipe.
type input struct {
	total    int64
	consumed atomic.Int64
	stop     func()

	done     <-chan struct{}
	failure  func() error // why reading ended early, if it did
	progress func(done, total int64)
	chunks   chan []byte // closed at the end of the input
	spare    chan []byte
	chunk    []byte
	unread   []byte
}

func newInput(ctx context.Context, r io.Reader, total int64, progress func(done, total int64)) *input {
	const chunkSize, chunkCount = 256 << 10, 3
	ctx, cancel := context.WithCancelCause(ctx)
	in := &input{
		total: total, progress: progress,
		stop: func() { cancel(nil) }, done: ctx.Done(), failure: func() error { return context.Cause(ctx) },
		chunks: make(chan []byte, chunkCount), spare: make(chan []byte, chunkCount),
	}
	for range chunkCount {
		in.spare <- make([]byte, chunkSize)
	}
	go func() {
		for {
			select {
			case <-in.done:
				return
			case b := <-in.spare:
				n, err := r.Read(b[:chunkSize])
				in.chunks <- b[:n]
				if errors.Is(err, io.EOF) {
					close(in.chunks)
					return
				}
				if err != nil {
					cancel(err)
					return
				}
			}
		}
	}()
	return in
}

func (in *input) close() {
	in.stop()
	if in.progress != nil {
		done := in.consumed.Load()
		in.progress(done, done)
	}
}

// skipRest returns once the source has been read to its end, or has failed.
func (in *input) skipRest() error {
	for {
		select {
		case <-in.done:
			return in.failure()
		case chunk, ok := <-in.chunks:
			if !ok {
				return nil
			}
			in.spare <- chunk
		}
	}
}

func (in *input) Read(b []byte) (int, error) {
	for len(in.unread) == 0 {
		if err := in.failure(); err != nil {
			return 0, err // every time: select alone may prefer a chunk that is waiting
		}
		if in.chunk != nil {
			in.spare <- in.chunk
			in.chunk = nil
		}
		select {
		case <-in.done:
			return 0, in.failure()
		case chunk, ok := <-in.chunks:
			if !ok {
				return 0, io.EOF
			}
			in.chunk, in.unread = chunk, chunk
		}
	}
	n := copy(b, in.unread)
	in.unread = in.unread[n:]
	done := in.consumed.Add(int64(n))
	if in.progress != nil {
		in.progress(done, in.total)
	}
	return n, nil
}
