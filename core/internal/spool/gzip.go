package spool

import (
	"bufio"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
)

// A gzipReader reads member after member. Like gzip itself, it passes over the zeros
// with which a tape or `dd conv=sync` fills the last block.
type gzipReader struct {
	*gzip.Reader
	source *bufio.Reader
}

func openGzip(source *bufio.Reader) (io.ReadCloser, error) {
	member, err := gzip.NewReader(source)
	if err != nil {
		return nil, err
	}
	member.Multistream(false)
	return gzipReader{member, source}, nil
}

func (g gzipReader) Read(b []byte) (int, error) {
	n, err := g.Reader.Read(b)
	if errors.Is(err, io.EOF) {
		err = g.nextMember()
	}
	return n, err
}

func (g gzipReader) nextMember() error {
	for {
		next, err := g.source.ReadByte()
		if err != nil {
			return err
		}
		if next != 0 {
			_ = g.source.UnreadByte() // cannot fail after ReadByte
			defer g.Multistream(false)
			return g.Reset(g.source)
		}
	}
}
