package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/replay/replay/replay/internal/casefile"
)

// An Alternative is what came of an engine that was not chosen.
type Alternative struct {
	Engine  string  `json:"engine"`
	Outcome Outcome `json:"outcome,omitempty"` // empty if the engine could not be used
	Reason  string  `json:"reason,omitempty"`  // why not
}

// Choose tries the engines in order until one repeats the crash, and returns the result that is most like the
// original. Of two that are as good it takes the later. It is an error only if no engine could be used.
func (r Runner) Choose(ctx context.Context, engines []Engine, c *casefile.Case) (*Result, error) {
	usable := slices.DeleteFunc(slices.Clone(engines), func(e Engine) bool { return e.Supports(r.Java, c) != nil })
	echo := r.Echo
	if len(usable) > 1 {
		r.Echo = nil // the output of two replays would read as one
	}
	var best *Result
	var tried []Alternative
	var failure, unsupported error
	for _, r.Engine = range engines {
		result, err := r.Run(ctx, c)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil && r.Engine.Supports(r.Java, c) != nil:
			unsupported = err
		case err != nil:
			failure = cmp.Or(failure, err)
		case best == nil || result.likeness() >= best.likeness():
			best = result
		}
		tried = append(tried, alternative(r.Engine, result, err))
		// A case without a crash may be of a compiler that hung, and to see that twice takes long.
		hung := best != nil && best.Outcome == TimedOut && best.Attempt.Started && c.Crash == nil
		if hung || best != nil && best.Outcome == SameCrash {
			break
		}
	}
	if best == nil {
		return nil, cmp.Or(failure, unsupported)
	}
	if len(usable) > 1 && echo != nil {
		var err error
		r.Engine, r.Echo = best.Used, echo
		if best, err = r.Run(ctx, c); err != nil {
			return nil, err
		}
	}
	best.Alternatives = slices.DeleteFunc(tried, func(a Alternative) bool { return a.Engine == best.Engine })
	return best, nil
}

func alternative(e Engine, result *Result, err error) Alternative {
	if err != nil {
		return Alternative{Engine: e.Name(), Reason: err.Error()}
	}
	return Alternative{Engine: e.Name(), Outcome: result.Outcome}
}

// likeness ranks results by how much they say about the original compilation.
func (r *Result) likeness() int {
	switch {
	case r.Outcome == SameCrash:
		return 4
	case r.Outcome == NotLoaded, r.Outcome == TimedOut && !r.Attempt.Started:
		return 0
	case r.Outcome == OtherCrash && !r.inCompilation:
		return 1
	case r.DivergedAt != "":
		return 2
	}
	return 3
}
