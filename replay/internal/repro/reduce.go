package repro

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
)

// A Reduction is the result of [Runner.Reduce].
type Reduction struct {
	Case    *Case   `json:"-"`      // nil if the case did not reproduce
	Before  *Result `json:"before"` // the replay of the whole case
	Sizes   []Size  `json:"sizes,omitempty"`
	Replays int64   `json:"replays"`
	Minimal bool    `json:"minimal"`  // no single part can go
	Whole   bool    `json:"complete"` // no interrupt cut the work short

	Options     []string `json:"options,omitempty"`      // those that the crash needs
	Workarounds []string `json:"workarounds,omitempty"`  // each stopped the crash in the whole case and in the reduced one
	ReducedOnly []string `json:"reduced_only,omitempty"` // each stopped it only in the reduced case
}

// A Size counts one kind of part in the whole case and in the reduced one.
type Size struct {
	Kind   string `json:"kind"`
	Before int    `json:"before"`
	After  int    `json:"after"`
}

// Progress is told what a reduction is working on. Calls do not overlap.
type Progress func(stage string, left int, replays int64)

var errUnsteady = errors.New("the case does not crash in the same place each time, so it cannot be reduced; " +
	"with a stress option, fix its seed by adding -XX:StressSeed=N to " + ArgsFile)

// A reducer replays variants of a case and compares them with its first replay.
type reducer struct {
	java    *Java
	timeout time.Duration
	first   *attempt
	replays atomic.Int64
}

// Reduce shrinks a case while it keeps its crash, and then finds the options that stop that crash.
// Once the case has reproduced, cancelling ctx is no error: the result is the best so far.
func (r Runner) Reduce(ctx context.Context, c *Case, progress Progress) (*Reduction, error) {
	// The variants are written from the parsed file, so that is the text to vet and to start from.
	written := *c
	if file, err := parse(c.Replays[c.Main]); err == nil {
		written.Replays = map[string][]byte{c.Main: file.Bytes()}
	}
	start := time.Now()
	result, whole, first, err := r.run(ctx, &written)
	if err != nil {
		return nil, err
	}
	reduction := &Reduction{Before: result, Replays: 1}
	if !r.reducible(result, first) {
		return reduction, nil
	}
	file, err := parse(whole.replay)
	if err != nil {
		return nil, err
	}
	// A variant that takes far longer than the whole case is in some other trouble.
	red := &reducer{java: r.Java, first: first, timeout: min(r.Timeout, 10*time.Second+10*time.Since(start))}
	red.replays.Store(1)
	all := newSubset(whole, file)
	if again, err := red.crashes(ctx, all.trial()); ctx.Err() == nil && !again {
		return nil, cmp.Or(err, errUnsteady)
	}
	s := shrinker{best: all, workers: runtime.GOMAXPROCS(0), crashes: red.crashes}
	s.progress = func(kind partKind, left int) { progress(kind.String(), left, red.replays.Load()) }
	err = s.shrink(ctx)
	small := s.best.trial()
	if reduction.Minimal = err == nil; reduction.Minimal {
		err = red.findWorkarounds(ctx, reduction, file.Compile(), small, whole, progress)
	}
	if err != nil && ctx.Err() == nil {
		return nil, err
	}
	reduction.Whole, reduction.Replays, reduction.Options = err == nil, red.replays.Load(), small.options
	for kind := range partKinds {
		reduction.Sizes = append(reduction.Sizes, Size{kind.String(), len(all.parts(kind)), len(s.best.parts(kind))})
	}
	reduction.Case, err = reducedCase(c, small, result, first)
	return reduction, err
}

// reducible accepts the original crash, and the assertion that stands in for it on a debug JVM.
func (r Runner) reducible(result *Result, a *attempt) bool {
	return result.Outcome == SameCrash ||
		r.Java.Debug && a.crash != nil && a.crash.Failure != nil && a.crash.Thread.Compiler() != ""
}

func reducedCase(c *Case, small trial, result *Result, first *attempt) (*Case, error) {
	reduced := &Case{Manifest: c.Manifest, Replays: map[string][]byte{c.Main: small.replay}, Options: small.options}
	if c.Crash == nil || result.Outcome != SameCrash {
		reduced.JVM, reduced.Crash = &result.Java.JVM, CrashOf(first.crash)
	}
	var err error
	if reduced.Classes, err = small.classes.jar(); err != nil {
		return nil, err
	}
	err = reduced.SetHandles(small.handles)
	_, needsLinks := activate(small.replay)
	reduced.Linked = reduced.Linked || needsLinks
	return reduced, err
}

func (r *reducer) try(ctx context.Context, t trial) (*attempt, error) {
	r.replays.Add(1)
	a, err := r.java.try(ctx, t, r.timeout, nil)
	if err != nil && !errors.Is(err, context.Canceled) {
		err = fmt.Errorf("replay %d: %w", r.replays.Load(), err)
	}
	return a, err
}

// crashes reports whether a variant dies at the very instruction where the whole case did.
func (r *reducer) crashes(ctx context.Context, t trial) (bool, error) {
	for range repeats(t.options) {
		a, err := r.try(ctx, t)
		if err != nil {
			return false, err
		}
		want := r.first.crash
		if a.crash == nil || a.crash.Signature() != want.Signature() || a.crash.Site() != want.Site() ||
			a.crash.Thread.Compiler() != want.Thread.Compiler() || a.rejected != nil && r.first.rejected == nil {
			return false, nil
		}
	}
	return true, nil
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
