package cireplay

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/replay/replay/fixtures"
	"github.com/replay/replay/replay/internal/casefile"
	"github.com/replay/replay/replay/internal/engine"
)

func TestProfilesThatCannotFitStartNoJVM(t *testing.T) {
	older := caseOfFile(t, fixtures.Replay(t, fixtures.JDK21))
	ofJDK21, otherWidth := tariffTrial(t), tariffTrial(t)
	ofJDK21.Case, otherWidth.User.Options = older, []string{"-XX:TypeProfileWidth=4"}
	for want, trial := range map[string]engine.Trial{"cannot fit them": ofJDK21, "Width of 2": otherWidth} {
		if setup, _ := prepared(t, trial); setup.Rejection == nil || !strings.Contains(setup.Rejection.Reason, want) {
			t.Errorf("got %+v, want %q", setup.Rejection, want)
		}
	}
}

func TestTheJVMGetsTheFilesLevel(t *testing.T) {
	trial := tariffTrial(t)
	trial.Case.Options = nil
	for own, want := range map[string][]string{"111": nil, "0": {"-XX:TypeProfileLevel=111"}} {
		trial.Java.Flags["TypeProfileLevel"] = engine.Flag{Value: own}
		setup, _ := prepared(t, trial)
		got := slices.DeleteFunc(setup.Options, func(o string) bool { return !strings.Contains(o, "Profile") })
		if !slices.Equal(got, want) {
			t.Errorf("a JVM of level %s is given %q", own, got)
		}
	}
}

// The reference is the options of the JVM that wrote the file.
func TestProfileOptionsAreInferred(t *testing.T) {
	jdk := fixtures.JDK(t, fixtures.JDK21)
	java, err := engine.FindJava(t.Context(), jdk.Home)
	check(t, err)
	for _, typed := range [][]string{
		{"-XX:TypeProfileWidth=4", "-XX:TypeProfileLevel=222"}, {"-XX:TypeProfileLevel=0"},
	} {
		crash, classes := fixtures.CrashTariff(t, fixtures.JDK21, typed...)
		c := caseOfFile(t, crash.Replay)
		trial := engine.Trial{Case: c, Java: java, User: engine.UserOptions{ClassPath: []string{classes}}}
		if setup, _ := prepared(t, trial); !strings.Contains(strings.Join(setup.Notes, "\n")+"\n",
			"has them: "+strings.Join(typed, " ")+"\n") {
			t.Errorf("a file that was written with %q gives %q", typed, setup.Notes)
		}
	}
}

// caseOfFile has the file as it is, with no options.
func caseOfFile(t *testing.T, path string) *casefile.Case {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	compilation, err := casefile.ParseCompilation(text)
	check(t, err)
	return (&casefile.Case{Manifest: casefile.Manifest{Main: "replay.log"}}).WithMain(compilation)
}
