package extract

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/replay/replay/core"
	"github.com/replay/replay/replay/outfile"
)

// wholeSuffix names the entire core that is kept beside a packed one.
const wholeSuffix = ".whole.zst"

// PackJob is a dump to pack into a file.
type PackJob struct {
	PackOptions
	Input, Output string
	Force         bool
	Dump          core.Options
}

// Packed says what a [PackJob] wrote.
type Packed struct {
	*Result // what the packed core extracts to; nil if none was written
	core.PackStats
	Cut   bool   // the dump's end was missing
	Whole string // where the entire core went, if it was kept
}

// Run writes the packed core. A pipe is the only copy of its dump, so unless
// that was a compiler's crash and was packed whole, Run also keeps all of it,
// after an error too.
func (j PackJob) Run(ctx context.Context) (packed Packed, err error) {
	if err := outfile.RefuseInput(j.Output, j.Input); err != nil {
		return packed, err
	}
	j.Dump.Record = true
	arrived := false // all of a core is in the copy
	if isPipe(j.Input) {
		whole, wholeErr := newWholeCopy(j.Output+wholeSuffix, j.Force)
		if wholeErr != nil {
			return packed, wholeErr
		}
		j.Dump.Copy = whole
		defer func() { // so that not even a panic loses the core
			defer whole.discard()
			if arrived && (packed.Result == nil || packed.Cut || !packed.CompilerCrash()) {
				packed.Whole, wholeErr = whole.keep()
				err = errors.Join(err, wholeErr)
			}
		}()
	}
	image, err := core.Open(ctx, j.Input, j.Dump)
	arrived = !errors.Is(err, core.ErrNotCore) && (err == nil || ctx.Err() == nil)
	if err != nil {
		return packed, err
	}
	defer func() { _ = image.Close() }()
	return j.write(ctx, image)
}

func (j PackJob) write(ctx context.Context, image *core.Image) (Packed, error) {
	result, err := selectBytes(image, j.PackOptions)
	if err != nil {
		return Packed{}, err
	}
	var content bytes.Buffer
	stats, err := image.WritePacked(&content)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return Packed{}, err
	}
	if err := outfile.Write(j.Output, content.Bytes(), j.Force); err != nil {
		return Packed{}, err
	}
	return Packed{Result: result, PackStats: stats, Cut: image.MissingBytes() > 0}, nil
}

func isPipe(path string) bool {
	info, err := os.Stat(path)
	return path == "-" || err == nil && !info.Mode().IsRegular()
}

// A wholeCopy compresses a dump into a temporary file as it passes. It reports
// failure only when kept, so that a disk with room for the packed core is enough.
type wholeCopy struct {
	path    string
	file    *outfile.File
	encoder *zstd.Encoder
	err     error
}

func newWholeCopy(path string, force bool) (*wholeCopy, error) {
	file, err := outfile.Create(path, force)
	if err != nil {
		return nil, err
	}
	encoder, err := zstd.NewWriter(file, zstd.WithEncoderLevel(zstd.SpeedFastest))
	if err != nil {
		file.Discard()
		return nil, err
	}
	return &wholeCopy{path: path, file: file, encoder: encoder}, nil
}

func (w *wholeCopy) Write(b []byte) (int, error) {
	if w.err == nil {
		if _, w.err = w.encoder.Write(b); w.err != nil {
			w.discard() // makes room
		}
	}
	return len(b), nil
}

func (w *wholeCopy) discard() { w.file.Discard() }

// keep returns the copy's final name. An earlier core under that name is an
// only copy too, so this one then takes another.
func (w *wholeCopy) keep() (string, error) {
	err := cmp.Or(w.err, w.encoder.Close())
	if err == nil {
		err = w.file.Commit()
	}
	if errors.Is(err, outfile.ErrExists) {
		unique := strings.TrimSuffix(w.path, wholeSuffix) + strings.TrimSuffix(filepath.Base(w.file.Name()), ".tmp") + wholeSuffix
		return unique, os.Rename(w.file.Name(), unique)
	}
	if err != nil {
		return "", fmt.Errorf("the piped core is lost: %w", err)
	}
	return w.path, nil
}
