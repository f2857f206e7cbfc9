// Package reduce shrinks a case for as long as it keeps its crash or its timeout, with any engine, and finds the
// options that stop that crash.
package reduce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/casefile"
	"github.com/replay/replay/replay/internal/casefile/links"
	"github.com/replay/replay/replay/internal/engine"
)

// A Reduction is the result of [Reduce].
type Reduction struct {
	Case    *casefile.Case `json:"-"`      // nil if the case did not reproduce
	Before  *engine.Result `json:"before"` // the replay of the whole case
	Sizes   []Size         `json:"sizes,omitempty"`
	Replays int64          `json:"replays"`
	Minimal bool           `json:"minimal"`  // no single part can go
	Whole   bool           `json:"complete"` // no interrupt cut the work short

	Options     []string `json:"options,omitempty"`      // those that the crash needs
	Workarounds []string `json:"workarounds,omitempty"`  // each stopped the crash in both cases
	ReducedOnly []string `json:"reduced_only,omitempty"` // each stopped it only in the reduced case
	WithoutC2   []string `json:"without_c2,omitempty"`   // the first of Workarounds, and its companion in a real run
}

// A Size counts one kind of part in the whole case and in the reduced one.
type Size struct {
	Kind   string `json:"kind"`
	Before int    `json:"before"`
	After  int    `json:"after"`
}

// Progress is told what a reduction is working on. Calls do not overlap.
type Progress func(stage string, left int, replays int64)

var (
	errUnsteady = errors.New("the case does not crash in the same place each time, so it cannot be reduced; " +
		"with a stress option, fix its seed by adding -XX:StressSeed=N to " + casefile.ArgsFile)
	errNoCompileLine = errors.New("the replay file has no sound compile line; `replay check` tells more")
)

// A reducer replays variants of a case and compares them with its first replay.
type reducer struct {
	runner   engine.Runner
	patience time.Duration // for the whole case
	first    *engine.Attempt
	progress Progress
	replays  atomic.Int64
}

// Reduce shrinks a case while it keeps its crash, and then finds the options that stop that crash.
// It keeps to the one of the engines that repeats the crash.
// Once the case has reproduced, cancelling ctx is no error: the result is the best so far.
func Reduce(
	ctx context.Context, runner engine.Runner, engines []engine.Engine, c *casefile.Case, progress Progress,
) (*Reduction, error) {
	// The variants are written from the parsed file, so that is the text to start from.
	if main := c.MainCompilation(); main != nil && main.Replay.Compile() != nil {
		c = c.WithMain(main.WithReplay(main.Replay))
	}
	start := time.Now()
	result, err := runner.Choose(ctx, engines, c)
	if err != nil {
		return nil, err
	}
	reduction := &Reduction{Before: result, Replays: 1}
	if !reducible(result) {
		return reduction, nil
	}
	if c.MainCompilation().Replay.Compile() == nil {
		return nil, errNoCompileLine
	}
	// A variant that takes far longer than the whole case is in some other trouble.
	runner.Timeout = min(runner.Timeout, 10*time.Second+10*time.Since(start))
	runner.Engine = result.Used
	r := &reducer{runner: runner, patience: runner.Timeout, first: result.Attempt, progress: progress}
	r.replays.Store(1)
	return reduction, r.reduce(ctx, reduction, newSubset(c))
}

func (r *reducer) reduce(ctx context.Context, into *Reduction, all subset) error {
	whole := all.variant()
	shrink := r.shrinkCrash
	if into.Before.Outcome == engine.TimedOut {
		shrink = r.shrinkHang
	}
	best, err := shrink(ctx, all)
	small := best.variant()
	into.Minimal = err == nil
	if into.Minimal {
		err = r.findWorkarounds(ctx, into, small, whole)
	}
	if err != nil && ctx.Err() == nil {
		return err
	}
	into.Whole = err == nil
	into.Replays = r.replays.Load()
	into.Options = small.Options
	for kind := range partKinds {
		size := Size{Kind: kind.String(), Before: len(all.parts(kind)), After: len(best.parts(kind))}
		into.Sizes = append(into.Sizes, size)
	}
	if into.Minimal && into.Before.Outcome != engine.TimedOut {
		small = r.withTrueTree(ctx, small, into)
	}
	for _, option := range whole.Options {
		if r.runner.Java.IsDefault(option) && !slices.Contains(small.Options, option) {
			small.Defaults = append(slices.Clip(small.Defaults), option)
		}
	}
	into.Case = finish(small, into.Before)
	return nil
}

func (r *reducer) shrinkCrash(ctx context.Context, all subset) (subset, error) {
	if again, err := r.crashes(ctx, all.variant()); ctx.Err() == nil && !again {
		return all, cmp.Or(err, errUnsteady)
	}
	return r.shrink(ctx, all)
}

func (r *reducer) shrink(ctx context.Context, all subset) (subset, error) {
	s := shrinker{best: all, workers: runtime.GOMAXPROCS(0), crashes: r.crashes}
	s.progress = func(kind partKind, left int) { r.progress(kind.String(), left, r.replays.Load()) }
	err := s.shrink(ctx)
	return s.best, err
}

// withTrueTree takes the inline tree out of a case whose replay inlines more than that lists, as it does with an
// engine that does not force the tree. The list would then be no record of the crash, but only what was left of one.
func (r *reducer) withTrueTree(ctx context.Context, small *casefile.Case, into *Reduction) *casefile.Case {
	calls, main := &into.Sizes[callPart], small.MainCompilation()
	if a, err := r.try(ctx, small); err == nil && a.Tree != nil && a.Tree.Count() > calls.After && calls.Before > 0 {
		calls.After = a.Tree.Count()
		file := *main.Replay
		compile := *file.Compile()
		compile.Inline, file.Lines = nil, slices.Clone(file.Lines)
		file.Lines[slices.Index(file.Lines, replay.Line(file.Compile()))] = &compile
		return small.WithMain(main.WithReplay(&file))
	}
	return small
}

// reducible accepts the original crash, the assertion that stands in for it on a debug JVM, and a compilation
// that does not end.
func reducible(result *engine.Result) bool {
	a := result.Attempt
	asserted := result.Java.Debug && a.Crash != nil && a.Crash.Failure != nil && a.Crash.Thread.Compiler() != ""
	return result.Outcome == engine.SameCrash || result.Outcome == engine.OtherCrash && asserted ||
		result.Outcome == engine.TimedOut && a.Started
}

// finish makes a variant into a case that stands alone.
func finish(small *casefile.Case, before *engine.Result) *casefile.Case {
	switch {
	case small.Crash != nil && before.Outcome == engine.SameCrash, before.Outcome == engine.TimedOut:
	case before.Attempt.Crash != nil:
		small.JVM, small.Crash = &before.Java.JVM, casefile.CrashOf(before.Attempt.Crash)
	default:
		small.JVM, small.Crash = &before.Java.JVM, &casefile.Crash{Signature: before.Signature, StackOverflow: true}
	}
	small.SetHandles(small.Handles)
	small.Linked = small.Linked || links.HasDormant(small.MainCompilation().Text())
	return small
}

// try replays a variant, with the options as if the user had typed them.
func (r *reducer) try(ctx context.Context, variant *casefile.Case, options ...string) (*engine.Attempt, error) {
	number := r.replays.Add(1)
	runner := r.runner
	runner.User.Options = slices.Concat(runner.User.Options, options)
	a, err := runner.Try(ctx, variant)
	if err != nil && !errors.Is(err, context.Canceled) {
		err = fmt.Errorf("replay %d: %w", number, err)
	}
	return a, err
}

// crashes reports whether a variant dies at the very instruction where the whole case did, or hangs as that did.
func (r *reducer) crashes(ctx context.Context, variant *casefile.Case) (bool, error) {
	for range repeats(variant.Options) {
		a, err := r.try(ctx, variant)
		if err != nil {
			return false, err
		}
		if !sameEnd(r.first, a) {
			return false, nil
		}
	}
	return true, nil
}

func sameEnd(want, got *engine.Attempt) bool {
	switch {
	case got.Rejection != nil && want.Rejection == nil, !got.Started:
		return false
	case want.TimedOut && want.Crash == nil:
		return got.TimedOut && got.Crash == nil
	case want.Overflowed():
		return got.Overflowed()
	}
	return got.Crash != nil && got.Crash.Signature() == want.Crash.Signature() &&
		got.Crash.Site() == want.Crash.Site() && got.Crash.Thread.Compiler() == want.Crash.Thread.Compiler()
}

// repeats is how often a variant must crash to count. A stress option without its seed crashes by chance.
func repeats(options []string) int {
	has := func(prefix string) bool {
		return slices.ContainsFunc(options, func(option string) bool { return strings.HasPrefix(option, prefix) })
	}
	if has("-XX:+Stress") && !has("-XX:StressSeed=") {
		return 12
	}
	return 1
}
