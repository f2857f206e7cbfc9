package reduce

import (
	"context"
	"slices"

	"github.com/replay/replay/replay/internal/anonymize"
	"github.com/replay/replay/replay/internal/casefile"
	"github.com/replay/replay/replay/internal/casefile/links"
	"github.com/replay/replay/replay/internal/engine"
	"github.com/replay/replay/replay/internal/engine/inlining"
)

// finishInputs makes what is left of a snapshot into a case for either engine.
func (r *reducer) finishInputs(
	ctx context.Context, into *Reduction, in *inputs, small *casefile.Case,
) (_ *casefile.Case, err error) {
	original := small.MainCompilation().Snapshot
	var inlined *inlining.Call
	if !in.forHotSpot && in.tree != nil {
		if a, err := r.try(ctx, small); err == nil && a.Tree != nil {
			inlined = a.Tree
			into.Sizes = slices.Insert(into.Sizes, 0, Size{string(callPart), in.tree.Count(), inlined.Count()})
		}
	}
	var names *anonymize.Names
	if r.Anonymize {
		if small, names, err = r.anonymize(ctx, into, in, small); err != nil {
			return nil, err
		}
	}
	if in.forHotSpot {
		// With the inline tree forced on it, the compiler may have done without inputs that the driver needs.
		if crashes, _ := r.using(r.restorer).crashes(ctx, small); !crashes {
			small = small.WithMain(small.MainCompilation().WithSnapshot(nil))
		}
		return small, nil
	}
	if into.ByHotSpot = r.alsoRepeats != nil && !r.Anonymize && ctx.Err() == nil; into.ByHotSpot {
		return r.withReducedLines(ctx, into, in.whole, small)
	}
	return withLines(small, in.whole.MainCompilation(), original, names, inlined), nil
}

// using returns a reducer for another engine.
func (r *reducer) using(e engine.Engine) *reducer {
	other := *r
	other.Runner.Engine = e
	return &other
}

// withReducedLines is for a crash that HotSpot's replay repeats only through the links of the whole case's file.
// That replay is what a JDK's maintainer tries first, so it is worth a reduction of its own.
func (r *reducer) withReducedLines(
	ctx context.Context, into *Reduction, whole, small *casefile.Case,
) (*casefile.Case, error) {
	best, err := r.using(r.alsoRepeats).shrink(ctx, wholeOf(linesOf(whole)))
	c := best.left()
	c = c.WithMain(c.MainCompilation().WithSnapshot(small.MainCompilation().Snapshot))
	c.Options = including(c.Options, small.Options...)
	if ctx.Err() != nil {
		into.Whole, err = false, nil
	}
	return c, err
}

// standAlone records in a variant the crash that it has, and whether its links are in use.
func (r *reducer) standAlone(ctx context.Context, small *casefile.Case, before *engine.Result) (*casefile.Case, error) {
	switch {
	case r.Anonymize:
		a, err := r.try(ctx, small)
		if err != nil {
			return nil, err
		}
		// The record of the original crash may name the application, and so may what the dump lacked.
		small.Manifest = casefile.Manifest{
			JVM: &before.Java.JVM, Main: small.Main, Defaults: small.Defaults, Approximate: small.Approximate,
			MaskedStrings: small.MaskedStrings, KeptNumbers: small.KeptNumbers, Crash: crashOf(a, before),
		}
		small = small.Named(anonymousName)
	case small.Crash != nil && before.Outcome == engine.SameCrash, before.Outcome == engine.TimedOut:
	default:
		small.JVM, small.Crash = &before.Java.JVM, crashOf(before.Attempt, before)
	}
	small.Code = nil // a smaller compilation makes other code
	small.SetHandles(small.Handles)
	small.Linked = small.Linked || links.HasDormant(small.MainCompilation().Text())
	return small, nil
}

// anonymousName has neither the original's process id nor the number of its compilation.
var anonymousName = casefile.ReplayName(1, 1)

func crashOf(a *engine.Attempt, before *engine.Result) *casefile.Crash {
	switch {
	case a.Crash != nil:
		return casefile.CrashOf(a.Crash)
	case a.TimedOut:
		return nil
	}
	return &casefile.Crash{Signature: before.Signature, StackOverflow: true}
}

// An Elsewhere is what another JDK makes of the crash.
type Elsewhere struct {
	Version string `json:"version"`
	engine.Answer
	// OnlyWhole says that the whole case still crashes there, and the reduced one does not.
	OnlyWhole bool `json:"only_whole_case,omitempty"`
}

// tryElsewhere counts the bug as fixed on another JDK only if both cases say so.
func (r *reducer) tryElsewhere(ctx context.Context, into *Reduction, whole *casefile.Case) error {
	answers := func(c *casefile.Case) (all []engine.Answer, err error) {
		runner, javas := r.Runner, append([]*engine.Java{r.Runner.Java}, r.Others...)
		runner.Timeout = r.patience
		err = runner.Survey(ctx, r.Engines, c, javas, func(result *engine.Result) error {
			all = append(all, result.Answer)
			return nil
		})
		return all, err
	}
	r.Progress("other JDKs", len(r.Others), r.replays.Load())
	ofSmall, err := answers(into.Case)
	if err != nil {
		return err
	}
	ofWhole, err := answers(whole)
	if err != nil {
		return err
	}
	for i, java := range r.Others {
		found, other := Elsewhere{Version: java.Version, Answer: ofSmall[i+1]}, ofWhole[i+1]
		if found.Fixed == nil || *found.Fixed {
			found.Answer, found.OnlyWhole = other, other.Fixed != nil && !*other.Fixed
		}
		into.Elsewhere = append(into.Elsewhere, found)
	}
	return nil
}
