package triage

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/replay/replay/core"
	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/hserr"
	"github.com/replay/replay/replay/profile"
	"github.com/replay/replay/replay/repro"
)

var errNotText = errors.New("not an hs_err file or a replay file")

// read recognises the input by its content, and judges it on its own.
func (in *Input) read(ctx context.Context, opts Options) {
	if in.Kind == Case {
		in.Err = in.readCase(opts)
	} else if in.Err = in.readText(ctx, opts); errors.Is(in.Err, errNotText) {
		image, err := core.Open(ctx, in.Path, opts.Core)
		in.Err = in.readCore(image, opts, err)
	}
	if in.Err == nil {
		in.Verdict.Files = map[Kind]string{in.Kind: in.Path}
	}
}

func (in *Input) readText(ctx context.Context, opts Options) error {
	if in.Path == "-" {
		return errNotText
	}
	f, err := os.Open(in.Path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	text := bufio.NewReader(f)
	head, _ := text.Peek(text.Size()) // a short file is no error, and any other comes again
	if len(head) == 0 {
		return unrecognized{fmt.Errorf("%s is empty; the disk may have been full, or `ulimit -c` 0", in.Path)}
	}
	// Only UTF-16 and cores have zeros this early. A core must not be searched for a log's text, which it holds.
	if bytes.IndexByte(head[:min(len(head), 64)], 0) >= 0 && head[0] < 0xfe || bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")) {
		if info, err := f.Stat(); err == nil && !info.Mode().IsRegular() { // a pipe cannot be opened again
			image, err := core.OpenStream(ctx, in.Path, text, opts.Core)
			return in.readCore(image, opts, err)
		}
		return errNotText
	}
	if replay.Recognize(head) {
		in.Kind = Replay
		return in.readReplay(text, opts)
	}
	crash, err := hserr.Parse(text)
	if errors.Is(err, hserr.ErrNotLog) {
		return errNotText
	} else if err != nil {
		return fmt.Errorf("%s: %w", in.Path, err)
	}
	in.Kind, in.Verdict = Log, judge(crash)
	if crash.Console {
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
	v := &Verdict{Crash: &hserr.Crash{PID: pidInName(in.Path)}}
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
	v.Crash.Task = &hserr.Task{Compiler: v.Compiler, Level: c.Level, Method: v.Method, EntryBCI: c.EntryBCI}
	if opts.Profiles {
		v.profilesOfFile(doc)
	}
	return true
}

// readCase repeats the verdict that a case was made with.
func (in *Input) readCase(opts Options) error {
	c, err := repro.Read(in.Path)
	if err != nil {
		return err
	}
	v := &Verdict{Crash: &hserr.Crash{PID: pidInName(c.Main)}}
	if c.JVM != nil {
		v.Crash.JVM.Version = c.JVM.Version
	}
	doc, err := replay.Read(bytes.NewReader(c.Replays[c.Main]))
	if err != nil {
		return fmt.Errorf("%s: %w", filepath.Join(in.Path, c.Main), err)
	}
	v.takeCompile(doc, opts)
	crash := cmp.Or(c.Crash, &repro.Crash{})
	v.Frame, v.Signature, v.site = hserr.ParseFrame(crash.Frame), crash.Signature, crash.Site
	v.Crash.Signal, v.Crash.Thread.Name = crash.Signal, crash.Thread
	const recorded = "That was the verdict on the core that this case came from."
	switch Cause(crash.Cause) {
	case CompilerCrash:
		v.compilerCrash()
		v.Evidence = []string{recorded}
	case CompiledCodeCrash:
		v.compiledCodeCrash(hserr.Frame{})
		v.Evidence = []string{recorded}
	case OutOfMemory:
		v.Crash.Exhaustion = &hserr.Exhaustion{}
		v.nativeExhaustion()
	default:
		v.decide(Unknown, "This case holds a compilation that was not to blame for any crash.", "The core that it came from says what became of the JVM.")
	}
	in.Verdict = v
	return nil
}
