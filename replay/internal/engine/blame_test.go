package engine_test

import (
	"strings"
	"testing"

	"github.com/replay/replay/replay/internal/engine"
	"github.com/replay/replay/replay/internal/report"
	"github.com/replay/replay/replay/internal/snapshot"
)

// calling is an engine that begins one call. It tells the JVM how, and takes an empty output for a return.
type calling struct{ scripted }

func (calling) Prepare(trial engine.Trial) (*engine.Setup, error) {
	how := "compiled"
	if trial.Execute.Interpreted {
		how = "interpreted"
	}
	return &engine.Setup{Main: []string{how}, Read: func(output string) engine.Reading {
		return engine.Reading{Started: true, Finished: true, Called: engine.Called{Calls: 1, Returned: output == ""}}
	}}, nil
}

func TestWhoIsToBlameForACrashInCode(t *testing.T) {
	const onlyCompiled, always = "given compiled && play crash 1; exit 0", "play crash 1"
	guessed := snapshot.Invocation{Arguments: []snapshot.Argument{{Source: snapshot.FromFrame}}}
	for _, c := range []struct {
		call   snapshot.Invocation
		script string
		want   engine.Outcome
		says   string
	}{
		{snapshot.Invocation{}, onlyCompiled, engine.SameCrash, "blame     the JIT compiler"},
		{guessed, onlyCompiled, engine.SameCrash, "blame     the JIT compiler"},
		{snapshot.Invocation{}, always, engine.SameCrash, "not the JIT compiler"},
		{guessed, always, engine.SameCrash, "cannot tell"},
		{snapshot.Invocation{Cut: true}, always, engine.SameCrash, "cannot tell"},
		{snapshot.Invocation{Native: true}, always, engine.SameCrash, "cannot tell"},
		{snapshot.Invocation{}, "given compiled && play crash 1; echo left", engine.SameCrash, "did not finish"},
		{guessed, "exit 0", engine.Ran, "was guessed"},
	} {
		whole := blurCase(t)
		whole = whole.WithMain(whole.MainCompilation().WithSnapshot(&snapshot.Snapshot{
			Task:    snapshot.Task{Method: 1},
			Classes: []snapshot.Class{{Name: "Blur"}}, Methods: []snapshot.Method{{Class: 1}}, Invocation: &c.call,
		}))
		runner := fakeRunner(t, calling{}, c.script)
		runner.Execute = &engine.Execution{}
		got, err := runner.Run(t.Context(), whole)
		must(t, err)
		if text := report.Run(
			got,
		) + strings.Join(
			got.Notes,
			"\n",
		); got.Outcome != c.want ||
			!strings.Contains(text, c.says) {
			t.Errorf("%+v, %q: want %s and %q, got\n%s", c.call, c.script, c.want, c.says, text)
		}
	}
}
