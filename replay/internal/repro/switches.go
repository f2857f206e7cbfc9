package repro

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/hserr"
)

// findWorkarounds tries each switch on the reduced case, where it is quick, and those that help there on the whole one.
func (r *reducer) findWorkarounds(ctx context.Context, into *Reduction, compile *replay.Compile, small, whole trial, progress Progress) error {
	exclude := hserr.ExcludeOption(compile.Method.String())
	helping := func(t trial, switches []string) (helps, fails []string, _ error) {
		workers := runtime.GOMAXPROCS(0)
		for batch := range slices.Chunk(switches, workers) {
			progress("switches", len(switches)-len(helps)-len(fails), r.replays.Load())
			cured, err := inParallel(ctx, workers, batch, func(ctx context.Context, option string) (bool, error) {
				variant := t
				variant.user.options = append(slices.Clone(t.user.options), option)
				a, err := r.try(ctx, variant)
				return err == nil && (a.finished() && a.skipped == "" || option == exclude && a.state.Success() && a.rejected == nil), err
			})
			if err != nil {
				return helps, fails, err
			}
			for i, option := range batch {
				if cured[i] {
					helps = append(helps, option)
				} else {
					fails = append(fails, option)
				}
			}
		}
		return helps, fails, nil
	}
	helps, _, err := helping(small, append(r.java.switches(compile.Level, small.options), exclude))
	if err == nil {
		into.Workarounds, into.ReducedOnly, err = helping(whole, helps)
	}
	return err
}

// switches lists the options that each turn off one optimisation of the compiler of a level.
func (j *Java) switches(level int, options []string) []string {
	const c2Level = 4
	compiler, others := "C1 ", []string{"-XX:-Inline", "-XX:-RangeCheckElimination", "-XX:-InlineNatives"}
	if level == c2Level {
		compiler = "C2 "
		others = append(others, "-XX:-UseTypeProfile", "-XX:-OmitStackTraceInFastThrow",
			"-XX:LoopOptsCount=5", "-XX:LoopUnrollLimit=0", "-XX:LoopMaxUnroll=0", "-XX:ConditionalMoveLimit=0", "-XX:MaxVectorSize=0")
	}
	var switches []string
	for _, name := range slices.Sorted(maps.Keys(j.flags)) {
		flag := j.flags[name]
		// A develop flag is no workaround, since only a debug build has it.
		isSwitch := strings.HasPrefix(flag.kind, compiler) && !strings.Contains(flag.kind, "develop") && !strings.Contains(flag.kind, "notproduct")
		if isSwitch && Allowed("-XX:-"+name) && (flag.value == "true" || slices.Contains(options, "-XX:+"+name)) {
			switches = append(switches, "-XX:-"+name)
		}
	}
	return slices.DeleteFunc(append(switches, others...), func(option string) bool {
		return !j.has(option) || slices.Contains(options, option)
	})
}
