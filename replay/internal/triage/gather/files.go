package gather

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/dustin/go-humanize"

	"github.com/replay/replay/core"
	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/crash"
	"github.com/replay/replay/replay/internal/hserr"
	"github.com/replay/replay/replay/internal/triage"
)

var errNotText = errors.New("not an hs_err file or a replay file")

func (r *reader) readFile(ctx context.Context, in *triage.Input) (err error) {
	f, name := os.Stdin, "standard input"
	if in.Path != "-" {
		if f, err = os.Open(in.Path); err != nil {
			return err
		}
		defer func() { _ = f.Close() }()
		name = in.Path
	}
	text := bufio.NewReader(f)
	if _, err := text.Peek(1); errors.Is(err, io.EOF) {
		return unrecognized{fmt.Errorf("%s is empty; the disk may have been full, or `ulimit -c` 0", name)}
	}
	binary := !isText(text)
	if err := r.readText(in, text); !errors.Is(err, errNotText) {
		return err
	}
	if _, err := f.Seek(0, io.SeekStart); err != nil { // a pipe cannot be read again
		if !binary {
			return unrecognized{fmt.Errorf("%s is not a core, an hs_err file or a replay file", name)}
		}
		image, err := core.OpenStream(ctx, name, text, r.Core)
		return r.readCore(in, image, err)
	}
	image, err := core.Open(ctx, in.Path, r.Core)
	if errors.Is(err, core.ErrNotCore) && binary {
		plain := core.Decompress(ctx, io.NewSectionReader(f, 0, math.MaxInt64))
		defer func() { _ = plain.Close() }()
		if err := r.readText(in, bufio.NewReader(plain)); in.Kind != "" {
			return err
		}
	}
	if info, statErr := f.Stat(); errors.Is(err, core.ErrNotCore) && !binary && statErr == nil && info.Size() > hserr.MaxPreamble {
		err = fmt.Errorf("%w. Only its first %s were searched for a log, so cut off what stands above one", err, humanize.IBytes(hserr.MaxPreamble))
	}
	return r.readCore(in, image, err)
}

// isText keeps a core from being searched for a log's text, which it holds. Of text, only UTF-16 has zeros this early.
func isText(r *bufio.Reader) bool {
	head, _ := r.Peek(64) // a short file is no error, and any other comes again
	return len(head) > 0 && (head[0] >= 0xfe || bytes.IndexByte(head, 0) < 0) && !core.IsCompressed(head)
}

// readText reads nothing from what is not text.
func (r *reader) readText(in *triage.Input, text *bufio.Reader) error {
	if !isText(text) {
		return errNotText
	}
	if head, _ := text.Peek(text.Size()); replay.Recognize(head) {
		doc, err := replay.Read(text)
		if err == nil {
			r.readReplay(in, doc)
		}
		return err
	}
	c, err := hserr.Parse(text)
	switch {
	case errors.Is(err, hserr.ErrReformatted):
		return unrecognized{fmt.Errorf("%s: %w", in.Path, err)}
	case errors.Is(err, hserr.ErrNotLog):
		return errNotText
	case err != nil:
		return fmt.Errorf("%s: %w", in.Path, err)
	}
	r.names.complete(c, r.Core)
	in.Kind, in.Verdict = triage.Log, judge(c)
	if c.Console {
		in.Kind = triage.Console
	}
	if r.abridge && in.Path != "-" {
		c.Abridge()
		in.Verdict.Reread = func() *crash.Crash {
			whole, _ := hserr.ReadFile(in.Path) // if it is gone by now, the abridged one must do
			return whole
		}
	}
	return nil
}

// readCore judges and closes an image, unless opening it failed with err.
func (r *reader) readCore(in *triage.Input, image *core.Image, err error) error {
	if errors.Is(err, core.ErrNotCore) {
		return unrecognized{fmt.Errorf("%w. Nor is it an hs_err file or a replay file", err)}
	} else if err != nil {
		return err
	}
	defer func() { _ = image.Close() }()
	in.Kind = triage.Core
	if in.Verdict, err = r.examineImage(image); err != nil {
		return fmt.Errorf("%s: %w", in.Path, err)
	}
	return nil
}

// unrecognized is the error for a file that is none of the kinds of input.
type unrecognized struct{ error }
