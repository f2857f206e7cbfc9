package engine_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/replay/replay/fixtures/fakejdk"
	"github.com/replay/replay/replay/internal/casefile"
	"github.com/replay/replay/replay/internal/engine"
)

// scripted is an engine that leaves everything to the fake JDK's script.
type scripted struct {
	reading engine.Reading
	refusal *engine.Rejection
	files   map[string][]byte
}

func (scripted) Name() string                                { return "scripted" }
func (scripted) Supports(*engine.Java, *casefile.Case) error { return nil }

func (s scripted) Prepare(trial engine.Trial) (*engine.Setup, error) {
	return &engine.Setup{
		Rejection: s.refusal, Files: s.files, Options: trial.Case.Options,
		ClassPath: []string{"own.jar"}, Main: []string{"Main", "plan"},
		Read: func(string) engine.Reading { return s.reading },
	}, nil
}

var finishing = scripted{reading: engine.Reading{Finished: true}}

func fakeRunner(t *testing.T, e engine.Engine, script string) engine.Runner {
	t.Helper()
	java, err := engine.FindJava(t.Context(), fakejdk.Install(t, 25, script))
	must(t, err)
	return engine.Runner{Java: java, Engine: e, Timeout: time.Minute}
}

// blurCase records the crash of the recording "crash".
func blurCase(t *testing.T) *casefile.Case {
	t.Helper()
	main, err := casefile.ParseCompilation([]byte("compile Blur render ([B[BLBlur$Tint;)I -1 4\n"))
	must(t, err)
	c := &casefile.Case{Manifest: casefile.Manifest{
		JVM:   &casefile.JVM{Version: "25.0.2-internal-adhoc.rattler.src", Major: 25, Arch: "amd64"},
		Main:  "replay.log",
		Crash: &casefile.Crash{Signature: "internal error at compilationMemoryStatistic.cpp:935"},
	}}
	return c.WithMain(main)
}

// told returns all that a result says in words.
func told(result *engine.Result) string {
	text := strings.Join(append(result.Notes, result.Signature, result.Message), "\n")
	if result.Rejection != nil {
		text += "\n" + result.Reason
	}
	return text
}

func TestJudging(t *testing.T) {
	rejecting := scripted{reading: engine.Reading{Rejection: &engine.Rejection{Reason: "no class", Advice: "Add it."}}}
	for name, test := range map[string]struct {
		engine scripted
		script string
		want   engine.Outcome
		says   string
	}{
		"same":     {finishing, "play crash 1", engine.SameCrash, "Hit MemLimit"},
		"other":    {finishing, "play abort 1", engine.OtherCrash, "compileBroker.cpp"},
		"killed":   {finishing, "kill -KILL $$", engine.OtherCrash, "signal: killed"},
		"compiled": {finishing, "play compiled 0", engine.Compiled, ""},
		"bailout":  {finishing, "play bailout 0", engine.Compiled, "out of nodes parsing method"},
		"idle":     {scripted{}, "play excluded 0", engine.NotLoaded, "compiled nothing"},
		"failed":   {finishing, "exit 3", engine.NotLoaded, "exit status 3"},
		"rejected": {rejecting, "play no-class 1", engine.NotLoaded, "Add it."},
		"unfit": {scripted{refusal: &engine.Rejection{Reason: "no fit"}}, "play crash 1", engine.NotLoaded,
			"no fit"},
	} {
		t.Run(name, func(t *testing.T) {
			result, err := fakeRunner(t, test.engine, test.script).Run(t.Context(), blurCase(t))
			must(t, err)
			if result.Outcome != test.want {
				t.Errorf("got %s, want %s", result.Outcome, test.want)
			}
			contains(t, told(result), test.says)
		})
	}
}

func TestDoubtsAreToldOnlyWithoutTheCrash(t *testing.T) {
	c := blurCase(t)
	c.MaskedStrings, c.UntrustedCode, c.Missing = 2, 3, []string{"a profile"}
	result, err := fakeRunner(t, finishing, "play compiled 0").Run(t.Context(), c)
	must(t, err)
	contains(t, told(result), "static strings (2)", "classes (3)", "Missing from the dump: a profile")
	result, err = fakeRunner(t, finishing, "play crash 1").Run(t.Context(), c)
	must(t, err)
	if len(result.Notes) > 0 {
		t.Errorf("the same crash has notes: %q", result.Notes)
	}
}

func TestAJVMThatDoesNotStartIsAnError(t *testing.T) {
	for recording, want := range map[string]string{
		"unknown-option": "did not start: Unrecognized VM option 'NoSuchOption'",
		"small-heap":     "Too small maximum heap",
	} {
		_, err := fakeRunner(t, finishing, "play "+recording+" 1").Run(t.Context(), blurCase(t))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTimeLimitAndInterrupt(t *testing.T) {
	runner := fakeRunner(t, finishing, "exec sleep 600")
	runner.Timeout = time.Millisecond
	result, err := runner.Run(t.Context(), blurCase(t))
	must(t, err)
	if result.Outcome != engine.TimedOut {
		t.Errorf("got %s", result.Outcome)
	}

	ctx, cancel := context.WithCancel(t.Context())
	runner = fakeRunner(t, finishing, "echo started; exec sleep 600")
	runner.Echo = func(string) { cancel() }
	if _, err := runner.Run(ctx, blurCase(t)); !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupt gave %v", err)
	}
}

func TestTheJVMGetsOnlyWhatIsVetted(t *testing.T) {
	runner := fakeRunner(t, scripted{files: map[string][]byte{"sub/plan": []byte("the plan\n")}},
		`echo "$* [$JAVA_TOOL_OPTIONS]"; cat sub/plan`)
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	t.Setenv("JAVA_TOOL_OPTIONS", "-XX:OnError=env")
	var lines []string
	runner.Echo = func(line string) { lines = append(lines, line) }
	runner.User = engine.UserOptions{Options: []string{"-Dmine"}, ClassPath: []string{"/mine.jar"}}
	c := blurCase(t)
	c.Options = []string{"-XX:+UseG1GC", "-XX:OnError=case", "-XX:+UseBiasedLocking"}
	result, err := runner.Run(t.Context(), c)
	must(t, err)
	contains(t, strings.Join(lines, "\n"), " -cp /mine.jar:own.jar -XX:+UseG1GC -Dmine Main plan []\nthe plan")
	contains(t, told(result), "not allowed in a case: -XX:OnError=case", "unknown to this JVM: -XX:+UseBiasedLocking")
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("%s is left behind", left[0].Name())
	}

	runner.Engine = scripted{files: map[string][]byte{"../outside": nil}}
	if _, err := runner.Run(t.Context(), c); err == nil {
		t.Error("a file was written outside the scratch folder")
	}
}

func TestFindJava(t *testing.T) {
	for release, version := range map[int]string{8: "1.8.0_472-b08", 25: "25.0.2-internal-adhoc.rattler.src"} {
		t.Setenv("JAVA_HOME", fakejdk.Install(t, release, ""))
		java, err := engine.FindJava(t.Context(), "")
		must(t, err)
		if java.Major != release || java.Version != version || java.Arch != "amd64" || java.Debug ||
			java.Flags["UseSuperWord"] != (engine.Flag{Value: "true", Kind: "C2 product"}) {
			t.Errorf("JDK %d is read as %+v, with %+v", release, java.JVM, java.Flags["UseSuperWord"])
		}
	}
	for script, want := range map[string]string{"exit 1": "does not start", "echo OpenJ9": "as HotSpot does"} {
		home := fakejdk.Install(t, 25, "")
		must(t, os.WriteFile(filepath.Join(home, "bin", "java"), []byte("#!/bin/sh\n"+script), 0o700))
		if _, err := engine.FindJava(t.Context(), home); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
