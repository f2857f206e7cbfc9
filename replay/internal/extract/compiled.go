package extract

import (
	"fmt"
	"slices"

	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/hotspot/ci"
	"github.com/replay/replay/replay/internal/hotspot/codecache"
)

const rebuiltNote = "The case is approximate: that compilation had finished, so its inline tree comes from the compiled code's " +
	"records, filled out with likely calls, and its profiles are those at the time of the dump."

// addCompiled puts before the compilations in flight a finished one: the one that --compile-id names,
// or the one whose code crashed.
func (j *jvmJob) addCompiled(inFlight []target) ([]target, error) {
	if len(inFlight) > 0 && (j.CompileID != 0 || inFlight[0].crashed) {
		return inFlight, nil
	}
	if j.CompileID != 0 {
		t, err := j.finishedTarget()
		return []target{t}, err
	}
	pc := j.verdict().BlamedPC
	if pc == 0 {
		return inFlight, nil
	}
	t, err := layout.Get(func() target {
		blob, _ := codecache.Open(j.vm).BlobAt(pc)
		code, _ := blob.NMethod()
		return compiledTarget(code)
	})
	// Code can run, and crash, before its compiler has put the task away.
	return append([]target{t}, slices.DeleteFunc(inFlight, func(other target) bool { return other.ID == t.ID })...), err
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
	task := ci.Task{ID: code.ID(), Method: code.Method(), EntryBCI: code.EntryBCI(), Level: code.Level()}
	return target{
		Task: task, approximate: rebuiltNote,
		read: func(options ci.Options) (*ci.Result, error) {
			tree, err := layout.Get(code.InlineTree)
			if err != nil {
				return nil, fmt.Errorf("the compiled code's record of what it inlined: %w", err)
			}
			return ci.Estimate(task, tree, options)
		},
	}
}
