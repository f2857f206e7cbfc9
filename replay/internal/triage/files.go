package triage

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/dustin/go-humanize"

	"github.com/replay/replay/core"
	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/casefile"
	"github.com/replay/replay/replay/internal/crash"
	"github.com/replay/replay/replay/internal/hserr"
	"github.com/replay/replay/replay/internal/profile"
)

// A reader is what the inputs of one run share.
type reader struct {
	Options
	names names
}

var errNotText = errors.New("not an hs_err file or a replay file")

// read recognises the input by its content, and judges it on its own.
func (in *Input) read(ctx context.Context, r *reader) {
	if in.Kind == Case {
		in.Err = in.readCase(r.Options)
	} else {
		in.Err = in.readFile(ctx, r)
	}
	if in.Err == nil {
		in.Verdict.Files = map[Kind]string{in.Kind: in.Path}
	}
}

func (in *Input) readFile(ctx context.Context, r *reader) (err error) {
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
	if err := in.readText(text, r); !errors.Is(err, errNotText) {
		return err
	}
	if _, err := f.Seek(0, io.SeekStart); err != nil { // a pipe cannot be read again
		if !binary {
			return unrecognized{fmt.Errorf("%s is not a core, an hs_err file or a replay file", name)}
		}
		image, err := core.OpenStream(ctx, name, text, r.Core)
		return in.readCore(image, r.Options, err)
	}
	image, err := core.Open(ctx, in.Path, r.Core)
	if errors.Is(err, core.ErrNotCore) && binary {
		plain := core.Decompress(ctx, io.NewSectionReader(f, 0, math.MaxInt64))
		defer func() { _ = plain.Close() }()
		if err := in.readText(bufio.NewReader(plain), r); in.Kind != "" {
			return err
		}
	}
	if info, statErr := f.Stat(); errors.Is(err, core.ErrNotCore) && !binary && statErr == nil && info.Size() > hserr.MaxPreamble {
		err = fmt.Errorf("%w. Only its first %s were searched for a log, so cut off what stands above one", err, humanize.IBytes(hserr.MaxPreamble))
	}
	return in.readCore(image, r.Options, err)
}

// isText keeps a core from being searched for a log's text, which it holds. Of text, only UTF-16 has zeros this early.
func isText(r *bufio.Reader) bool {
	head, _ := r.Peek(64) // a short file is no error, and any other comes again
	return len(head) > 0 && (head[0] >= 0xfe || bytes.IndexByte(head, 0) < 0) && !core.IsCompressed(head)
}

// readText reads nothing from what is not text.
func (in *Input) readText(text *bufio.Reader, r *reader) error {
	if !isText(text) {
		return errNotText
	}
	if head, _ := text.Peek(text.Size()); replay.Recognize(head) {
		in.Kind = Replay
		return in.readReplay(text, r.Options)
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
	in.Kind, in.Verdict = Log, judge(c)
	if c.Console {
		in.Kind = Console
	}
	return nil
}

// readCore judges and closes an image, unless opening it failed with err.
func (in *Input) readCore(image *core.Image, opts Options, err error) error {
	if errors.Is(err, core.ErrNotCore) {
		return unrecognized{fmt.Errorf("%w. Nor is it an hs_err file or a replay file", err)}
	} else if err != nil {
		return err
	}
	defer func() { _ = image.Close() }()
	in.Kind = Core
	if in.Verdict, err = examineImage(image, opts); err != nil {
		return fmt.Errorf("%s: %w", in.Path, err)
	}
	return nil
}

// unrecognized is the error for a file that is none of the kinds of input.
type unrecognized struct{ error }

// readReplay gives a verdict of unknown: a JVM writes the same file whatever ended the compilation.
func (in *Input) readReplay(r io.Reader, opts Options) error {
	doc, err := replay.Read(r)
	if err != nil {
		return fmt.Errorf("%s: %w", in.Path, err)
	}
	v := &Verdict{Crash: &crash.Crash{PID: pidInName(in.Path)}}
	v.decide(Unknown, "The JVM died during a compilation, but a replay file does not say why.",
		"HotSpot writes one for any fatal error on a compiler's thread. Often that is only a lack of native memory.")
	if !v.takeCompile(doc, opts) {
		v.note("The file ends before the line that names the method.")
		in.mentions = map[string]bool{}
		for _, line := range doc.Lines {
			if m, ok := line.(*replay.MethodState); ok {
				in.mentions[profile.MethodName(m.Method)] = true
			}
		}
	}
	in.Verdict = v
	return nil
}

func (v *Verdict) takeCompile(doc *replay.Document, opts Options) bool {
	c := doc.Compile()
	if c == nil {
		return false
	}
	v.Compiler, v.Method, v.Inlining = compilerOfLevel(c.Level), profile.MethodName(c.Method), treeOfCompile(c)
	v.Crash.Task = &crash.Task{Compiler: v.Compiler, Level: c.Level, Method: v.Method, EntryBCI: c.EntryBCI}
	if opts.Profiles {
		v.profilesOfFile(doc)
	}
	return true
}

// readCase repeats the verdict that a case was made with.
func (in *Input) readCase(opts Options) error {
	c, err := casefile.Read(in.Path)
	if err != nil {
		return err
	}
	if c.Main == "" {
		return fmt.Errorf("%s holds no HotSpot compilation, and so no verdict. Dart's counters are in its %s, and Dalvik's traces in its %s",
			in.Path, casefile.CountersFile, casefile.TracesFile)
	}
	v := &Verdict{Crash: &crash.Crash{PID: pidInName(c.Main)}}
	if c.JVM != nil {
		v.Crash.JVM.Version = c.JVM.Version
	}
	v.takeCompile(c.MainCompilation().Document, opts)
	stored := cmp.Or(c.Crash, &casefile.Crash{})
	v.Frame, v.Signature, v.site = hserr.ParseFrame(stored.Frame), stored.Signature, stored.Site
	v.Crash.Signal, v.Crash.Thread.Name = stored.Signal, stored.Thread
	const recorded = "That was the verdict on the core that this case came from."
	switch Cause(stored.Cause) {
	case CompilerCrash:
		v.compilerCrash()
		v.Evidence = []string{recorded}
	case CompiledCodeCrash:
		v.compiledCodeCrash(crash.Frame{})
		v.Evidence = []string{recorded}
	case OutOfMemory:
		v.Crash.Exhaustion = &crash.Exhaustion{}
		v.nativeExhaustion()
	default:
		v.decide(Unknown, "This case holds a compilation that was not to blame for any crash.", "The core that it came from says what became of the JVM.")
	}
	in.Verdict = v
	return nil
}
