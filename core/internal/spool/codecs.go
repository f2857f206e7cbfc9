package spool

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
	"github.com/pierrec/lz4/v4"
)

// maxWindow bounds the memory that a zstd or xz header can ask for.
const maxWindow = 512 << 20

type codec struct {
	name   string // also the command that decodes it
	magics []string
	open   func(*bufio.Reader) (io.ReadCloser, error)
}

// A pace says whether a decoder may work ahead of its reader, which is wasted on one that wants only the start.
type pace bool

const (
	ahead    pace = true
	onDemand pace = false
)

func codecs(p pace) []codec {
	return []codec{
		{"zstd", []string{"\x28\xb5\x2f\xfd"}, func(r *bufio.Reader) (io.ReadCloser, error) {
			return openZstd(r, p)
		}},
		{"gzip", []string{"\x1f\x8b"}, openGzip},
		{"lz4", []string{"\x04\x22\x4d\x18", "\x02\x21\x4c\x18"}, func(r *bufio.Reader) (io.ReadCloser, error) {
			return io.NopCloser(lz4.NewReader(r)), nil
		}},
		{"xz", []string{"\xfd7zXZ\x00"}, func(r *bufio.Reader) (io.ReadCloser, error) {
			d, err := xz.NewReader(r, maxWindow)
			return io.NopCloser(d), err
		}},
	}
}

func (c codec) matches(start []byte) bool {
	for _, magic := range c.magics {
		if bytes.HasPrefix(start, []byte(magic)) {
			return true
		}
	}
	return false
}

// skippableHeader is the size of a skippable frame's magic number and length.
const skippableHeader = 8

// isSkippable tells the frames of other data that both zstd and lz4 allow, and that pzstd starts with.
func isSkippable(start []byte) bool {
	return len(start) >= skippableHeader && binary.LittleEndian.Uint32(start)&^0xf == 0x184d2a50
}

// IsCompressed reports whether a file that starts with these bytes is in a format that [Decompress] decodes.
func IsCompressed(start []byte) bool {
	return isSkippable(start) || slices.ContainsFunc(codecs(onDemand), func(c codec) bool { return c.matches(start) })
}

// Decompress returns the plain form of a stream in any format that [Open] reads. Close it when done.
func Decompress(ctx context.Context, r io.Reader) io.ReadCloser {
	in := newInput(ctx, r, 0, nil)
	return plainStream{decompress(in, in, onDemand), in}
}

type plainStream struct {
	io.ReadCloser
	in *input
}

func (s plainStream) Close() error {
	defer s.in.close()
	return s.ReadCloser.Close()
}

// decompress takes one layer of compression, if there is any, off a stream that comes from in.
func decompress(r io.Reader, in *input, p pace) io.ReadCloser {
	buffered := bufio.NewReaderSize(r, 64<<10)
	start, _ := buffered.Peek(skippableHeader) // an error comes again with the next read
	for isSkippable(start) {
		_, _ = io.CopyN(io.Discard, buffered, skippableHeader+int64(binary.LittleEndian.Uint32(start[4:])))
		start, _ = buffered.Peek(skippableHeader)
	}
	for _, c := range codecs(p) {
		if c.matches(start) {
			return &decoder{codec: c, source: buffered, in: in}
		}
	}
	return io.NopCloser(buffered)
}

// A decoder takes a stream that stops early for a dump that is cut short: all
// that came out of it is right. After other damage that is not so.
type decoder struct {
	codec  codec
	source *bufio.Reader
	in     *input
	plain  io.ReadCloser
	err    error
}

func (d *decoder) Read(b []byte) (n int, err error) {
	if d.err != nil {
		return 0, d.err
	}
	if d.plain == nil {
		plain, err := d.codec.open(d.source)
		if err != nil {
			d.err = d.explain(err)
			return 0, d.err
		}
		d.plain = plain
	}
	if n, err = d.plain.Read(b); err != nil {
		d.err = d.explain(err)
	}
	return n, d.err
}

func (d *decoder) explain(err error) error {
	switch failure := d.in.failure(); {
	case failure != nil:
		return failure
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, xz.ErrBuf):
		return io.EOF
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return fmt.Errorf("its zstd window is above the limit of %d MiB; "+
			"pipe in the output of `zstd -dc --long=31 FILE`", maxWindow>>20)
	case errors.Is(err, xz.ErrOptions), errors.Is(err, xz.ErrMemlimit), errors.Is(err, xz.ErrUnsupportedCheck):
		return fmt.Errorf("it was made with an option of xz that is not supported (%w); "+
			"pipe in the output of `xz -dc FILE`", err)
	}
	return fmt.Errorf("its %s data is damaged (%w); copy it again, or pipe in what `%[1]s -dc FILE` can save",
		d.codec.name, err)
}

func (d *decoder) Close() error {
	if d.plain == nil {
		return nil
	}
	d.in.stop() // the codec's goroutines may be waiting for input
	return d.plain.Close()
}
