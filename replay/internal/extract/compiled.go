package extract

import (
	"fmt"

	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/hotspot/ci"
	"github.com/replay/replay/replay/internal/hotspot/codecache"
)

const rebuiltNote = "The case is approximate: that compilation had finished, so its inline tree comes " +
	"from the compiled code's records, filled out with likely calls, " +
	"and its profiles are those at the time of the dump."

// addCompiled puts before the compilations in flight a finished one: the one that --compile-id names,
// or the one whose code crashed.
func (j *jvmJob) addCompiled(subject ci.Subject, inFlight []target) ([]target, error) {
	switch {
	case j.CompileID != 0 && len(inFlight) > 0:
		return inFlight, nil
	case j.CompileID != 0:
		t, err := j.finishedTarget()
		return []target{t}, err
	case subject.Code.IsNull():
		return inFlight, subject.CodeErr
	}
	t, err := layout.Get(func() target { return compiledTarget(subject.Code) })
	return append([]target{t}, inFlight...), err
}

// finishedTarget returns the compilation that --compile-id names, from its code.
func (j *jvmJob) finishedTarget() (target, error) {
	return layout.Get(func() target {
		code, found := codecache.Open(j.vm).Compiled(j.CompileID)
		var why string
		switch {
		case !found:
			why = "is not in flight, and has no code in the code cache: it failed, or its code has been freed"
		case code.Native:
			why = "only wraps a native method"
		case code.Method().IsNull():
			why = "is of a class that has been unloaded"
		default:
			return compiledTarget(code)
		}
		layout.Failf("%w: compilation %d %s.\nIds come from -XX:+PrintCompilation, an hs_err file or `replay triage`; "+
			"`replay extract --method M` makes a case for any method that has a profile", ErrNothing, j.CompileID, why)
		return target{}
	})
}

func compiledTarget(code codecache.NMethod) target {
	task := ci.TaskOfCode(code)
	return target{
		Task: task, approximate: rebuiltNote, code: code,
		read: func(options ci.Options) (*ci.Result, error) {
			tree, err := layout.Get(code.InlineTree)
			if err != nil {
				return nil, fmt.Errorf("the compiled code's record of what it inlined: %w", err)
			}
			return ci.Estimate(task, tree, options)
		},
		view: func() *ci.View { return ci.EstimateView(task, code.InlineTree()) },
	}
}
