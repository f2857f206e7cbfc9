// Package reduce shrinks a case for as long as it keeps its crash or its timeout, with any engine, and finds the
// options that stop that crash.
package reduce

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/replay/replay/replay/internal/anonymize"
	"github.com/replay/replay/replay/internal/casefile"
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

	ByHotSpot bool        `json:"hotspot_repeats"` // its own replay repeats the reduced case
	Elsewhere []Elsewhere `json:"other_jdks,omitempty"`

	Anonymous bool `json:"anonymous"`
	// Of an anonymous case: the values that it shows, a phrase each, and the names that it does not.
	Needs  []string        `json:"needed_values,omitempty"`
	Names  []anonymize.Row `json:"-"`
	rename func(options []string) []string
}

// Public returns options as they are for the reduced case, whose methods may have new names.
func (r *Reduction) Public(options []string) []string {
	if r.rename == nil {
		return options
	}
	return r.rename(options)
}

// A Job says how to reduce.
type Job struct {
	Runner    engine.Runner
	Engines   []engine.Engine // to choose from
	Others    []*engine.Java  // on which to try the result
	Anonymize bool
	Progress  Progress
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
	Job
	patience  time.Duration // for the whole case
	first     *engine.Attempt
	wrongCode bool // the crash is in compiled code, and the interpreter does not have it
	replays   *atomic.Int64
	// restorer is the engine that goes by a snapshot, if it can be used. If the variants are for that one,
	// alsoRepeats is any other that repeats the whole case.
	restorer, alsoRepeats engine.Engine

	renamed [2]string // the compiled method's old and new name, once it has one
}

// Reduce shrinks a case while it keeps its crash, and then finds the options that stop that crash.
// Once the case has reproduced, cancelling ctx is no error: the result is the best so far.
func Reduce(ctx context.Context, job Job, c *casefile.Case) (*Reduction, error) {
	// The variants are written from the parsed file, so that is the text to start from.
	if main := c.MainCompilation(); main != nil && main.Replay.Compile() != nil {
		c = c.WithMain(main.WithReplay(main.Replay).WithSnapshot(main.Snapshot))
	}
	start := time.Now()
	result, err := job.Runner.Choose(ctx, job.Engines, c)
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
	job.Runner.Timeout = min(job.Runner.Timeout, 10*time.Second+10*time.Since(start))
	job.Runner.Engine = result.Used
	if calls := result.Attempt.Calls; calls > 0 { // likewise one that needs many more calls
		job.Runner.Execute = &engine.Execution{Calls: 4 * calls}
	}
	r := &reducer{Job: job, patience: job.Runner.Timeout, first: result.Attempt, replays: new(atomic.Int64)}
	r.replays.Store(1)
	r.wrongCode = result.JITToBlame != nil && *result.JITToBlame
	parts, err := r.chooseModel(ctx, c)
	if _, isInputs := parts.(*inputs); err != nil || job.Anonymize && !isInputs {
		return nil, cmp.Or(err, errNeedsDriver)
	}
	return reduction, r.reduce(ctx, reduction, c, wholeOf(parts))
}

// chooseModel prefers the compiler's inputs to the lines of a file, since only those can shed most of a class. It
// keeps to HotSpot's own replay if that repeats the crash from them, and else moves to the driver.
func (r *reducer) chooseModel(ctx context.Context, c *casefile.Case) (model, error) {
	at := slices.IndexFunc(r.Engines, func(e engine.Engine) bool {
		_, restores := e.(engine.Restorer)
		return restores && e.Supports(r.Runner.Java, c) == nil
	})
	if at < 0 {
		return linesOf(c), nil
	}
	r.restorer = r.Engines[at]
	var in *inputs
	s, err := r.restorer.(engine.Restorer).Snapshot(c, r.Runner.Java)
	if err == nil {
		in, err = inputsOf(c, s, r.first.Tree)
	}
	if err == nil {
		in.isDefault = r.Runner.Java.IsDefault
	}
	switch {
	case r.Runner.Engine == r.restorer:
		return in, err
	case err != nil:
		return linesOf(c), nil //nolint:nilerr // HotSpot's replay has no need of what is wrong
	}
	in.forHotSpot = true
	if crashes, err := r.crashes(ctx, in.variant(nil)); crashes || err != nil {
		return in, err
	}
	in.forHotSpot = false
	if crashes, err := r.using(r.restorer).crashes(ctx, in.variant(nil)); !crashes {
		return linesOf(c), err
	}
	r.Runner.Engine, r.alsoRepeats = r.restorer, r.Runner.Engine
	return in, nil
}

func (r *reducer) reduce(ctx context.Context, into *Reduction, whole *casefile.Case, all subset) error {
	shrink := r.shrinkCrash
	if into.Before.Outcome == engine.TimedOut {
		shrink = r.shrinkHang
	}
	best, err := shrink(ctx, all)
	small := best.left()
	// No option for the compiler stops a crash that the program itself may have caused.
	if into.Minimal = err == nil; into.Minimal && (r.first.Calls == 0 || r.wrongCode) {
		err = r.findWorkarounds(ctx, into, small, whole)
	}
	if err != nil && ctx.Err() == nil {
		return err
	}
	into.Whole = err == nil
	isOurs := func(option string) bool { return option == noVerifying }
	into.Options = slices.DeleteFunc(slices.Clone(small.Options), isOurs)
	for _, kind := range all.kinds() {
		size := Size{Kind: string(kind), Before: len(all.parts(kind)), After: len(best.parts(kind))}
		into.Sizes = append(into.Sizes, size)
	}
	for _, option := range whole.Options {
		if r.Runner.Java.IsDefault(option) && !slices.Contains(small.Options, option) {
			small.Defaults = append(slices.Clip(small.Defaults), option)
		}
	}

	into.ByHotSpot = true
	if in, isInputs := all.model.(*inputs); isInputs {
		if small, err = r.finishInputs(ctx, into, in, small); err != nil {
			return err
		}
	}
	if into.Case, err = r.standAlone(ctx, small, into.Before); err != nil {
		return err
	}
	if !into.ByHotSpot {
		export, err := r.Runner.Export(into.Case)
		if err != nil {
			return err
		}
		into.Case.Extras = export.Files
	}
	if into.Whole && len(r.Others) > 0 && r.tryElsewhere(ctx, into, whole) != nil {
		into.Whole = false
	}
	into.Replays = r.replays.Load()
	return nil
}

func (r *reducer) shrinkCrash(ctx context.Context, all subset) (subset, error) {
	if again, err := r.crashes(ctx, all.left()); ctx.Err() == nil && !again {
		return all, cmp.Or(err, errUnsteady)
	}
	return r.shrink(ctx, all)
}

func (r *reducer) shrink(ctx context.Context, all subset) (subset, error) {
	s := shrinker{best: all, workers: runtime.GOMAXPROCS(0), crashes: r.crashes}
	s.progress = func(kind partKind, left int) { r.Progress(string(kind), left, r.replays.Load()) }
	err := s.shrink(ctx)
	return s.best, err
}
