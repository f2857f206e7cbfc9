package extract

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/replay/replay/core"
	"github.com/replay/replay/replay/internal/outfile"
)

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
