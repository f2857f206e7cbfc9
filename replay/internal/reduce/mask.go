package reduce

import (
	"context"
	"slices"

	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/casefile"
	"github.com/replay/replay/replay/internal/engine"
)

// Mask chooses between two forms of one case, of which the second hides its static values. It returns that one,
// with the text of only those strings put back that the crash needs. If the whole case does not crash, or needs more
// than its strings, it returns that.
func Mask(
	ctx context.Context, runner engine.Runner, engines []engine.Engine, whole, masked *casefile.Case,
) (*casefile.Case, error) {
	result, err := runner.Choose(ctx, engines, whole)
	if err != nil || !reducible(result) {
		return whole, err
	}
	runner.Engine = result.Used
	r := &reducer{runner: runner, first: result.Attempt}
	if crashes, err := r.crashes(ctx, masked); crashes || err != nil {
		return masked, err
	}

	hidden := masked.MainCompilation().Replay
	shown := shownStrings(hidden, whole.MainCompilation().Replay)
	variant := func() *casefile.Case {
		file := replay.File{Dialect: hidden.Dialect, Lines: slices.Clone(hidden.Lines)}
		for _, s := range shown {
			file.Lines[s.at] = s.line
		}
		c := masked.WithMain(masked.MainCompilation().WithReplay(&file))
		c.MaskedStrings -= len(shown)
		return c
	}
	if crashes, err := r.crashes(ctx, variant()); !crashes {
		return whole, err
	}
	for i := len(shown) - 1; i >= 0; i-- {
		before := shown
		shown = slices.Delete(slices.Clone(shown), i, i+1)
		if crashes, err := r.crashes(ctx, variant()); err != nil {
			return nil, err
		} else if !crashes {
			shown = before
		}
	}
	return variant(), nil
}

// A shownString is the line with the true text for a place in the masked file.
type shownString struct {
	at   int
	line *replay.StaticField
}

func shownStrings(masked, whole *replay.File) (shown []shownString) {
	type field struct{ class, name string }
	texts := map[field]*replay.StaticField{}
	for _, line := range whole.Lines {
		if f, ok := line.(*replay.StaticField); ok && f.Value.Kind == replay.String {
			texts[field{f.Class.Name, f.Name}] = f
		}
	}
	for at, line := range masked.Lines {
		if f, ok := line.(*replay.StaticField); ok {
			if real := texts[field{f.Class.Name, f.Name}]; real != nil && !slices.Equal(real.Value.Text, f.Value.Text) {
				shown = append(shown, shownString{at, real})
			}
		}
	}
	return shown
}
