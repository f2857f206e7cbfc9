package pack

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/replay/replay/replay/internal/outfile"
)

// WholeSuffix names the entire core that is kept beside a packed one.
const WholeSuffix = ".whole.zst"

// A wholeCopy saves a piped dump in a temporary file as it passes. It reports
// failure only when kept, so that a disk with room for the packed core is enough.
type wholeCopy struct {
	path  string
	limit uint64
	file  *outfile.File
	sink  io.Writer // the file, or an encoder in front of it; nil until the first bytes come
	err   error
}

func newWholeCopy(path string, limit uint64, force bool) (*wholeCopy, error) {
	file, err := outfile.Create(path, force)
	if err != nil {
		return nil, err
	}
	return &wholeCopy{path: path, limit: limit, file: file}, nil
}

func (w *wholeCopy) Write(b []byte) (int, error) {
	const zstdMagic = "\x28\xb5\x2f\xfd"
	if w.err != nil {
		return len(b), nil
	}
	if w.sink == nil {
		w.sink = &limitedWriter{Writer: w.file, left: w.limit}
		if !bytes.HasPrefix(b, []byte(zstdMagic)) {
			w.sink, w.err = zstd.NewWriter(w.sink, zstd.WithEncoderLevel(zstd.SpeedFastest))
		}
	}
	if w.err == nil {
		_, w.err = w.sink.Write(b)
	}
	if w.err != nil {
		w.discard() // makes room
	}
	return len(b), nil
}

func (w *wholeCopy) discard() { w.file.Discard() }

// keep returns the copy's final name. An earlier core under that name is an
// only copy too, so this one then takes another.
func (w *wholeCopy) keep() (string, error) {
	err := w.err
	if encoder, ok := w.sink.(*zstd.Encoder); ok && err == nil {
		err = encoder.Close()
	}
	if err == nil {
		err = w.file.CommitOnlyCopy()
	}
	if errors.Is(err, outfile.ErrExists) {
		w.path = fmt.Sprint(strings.TrimSuffix(w.path, WholeSuffix), ".", rand.Uint32(), WholeSuffix)
		w.file.Retarget(w.path)
		err = w.file.CommitOnlyCopy()
	}
	if err != nil {
		return "", fmt.Errorf("the piped core is lost: %w", err)
	}
	return w.path, nil
}
