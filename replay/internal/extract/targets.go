package extract

import (
	"fmt"
	"slices"

	"github.com/replay/replay/replay/internal/hotspot/ci"
	"github.com/replay/replay/replay/internal/hotspot/postmortem"
)

// targets returns the compilations to write, the main one first.
func (j *jvmJob) targets() ([]target, error) {
	if j.Method != "" {
		t, err := j.methodTarget()
		return []target{t}, err
	}
	subject := postmortem.SubjectBy(j.vm, j.verdict)
	inFlight, err := subject.InFlight, subject.Unread
	if err != nil {
		if len(inFlight) == 0 {
			return nil, fmt.Errorf("looking for compilations: %w", err)
		}
		j.missing("a thread could not be read, so its compilation, if it had one, has no file: %v", err)
	}
	var targets []target
	for _, c := range inFlight {
		t := target{Task: c.Task, crashed: c.Crashed, read: c.Replay, view: c.View}
		if !c.Crashed && !j.Exact && c.NotBegun() {
			t = estimatedTarget(c.Task, fmt.Sprintf("Compilation %d had only just begun, so its file shows "+
				"the profiles at the time of the dump, and its inline tree is an estimate.", c.ID))
		}
		targets = append(targets, t)
	}
	if j.CompileID != 0 {
		targets = slices.DeleteFunc(targets, func(t target) bool { return t.ID != j.CompileID })
	}
	if targets, err = j.addCompiled(subject, targets); err != nil {
		return nil, err
	}
	if len(targets) == 0 {
		return nil, fmt.Errorf("%w: this JVM (%v) was compiling nothing when the dump was written.\n"+
			"`replay triage` says what it was doing, "+
			"and `replay extract --method M` makes a case for any method that has a profile",
			ErrNothing, j.vm.Version)
	}
	return targets, nil
}

// estimatedTarget is a compilation made from the live profiles alone.
func estimatedTarget(task ci.Task, why string) target {
	read := func(options ci.Options) (*ci.Result, error) { return ci.Estimate(task, nil, options) }
	view := func() *ci.View { return ci.EstimateView(task, nil) }
	return target{Task: task, approximate: why, read: read, view: view}
}
