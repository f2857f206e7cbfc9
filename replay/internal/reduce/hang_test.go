package reduce

import (
	"slices"
	"testing"
	"time"

	"github.com/replay/replay/fixtures/fakejdk"
	"github.com/replay/replay/replay/internal/casefile"
	"github.com/replay/replay/replay/internal/engine"
	"github.com/replay/replay/replay/internal/engine/cireplay"
)

func TestATimeoutIsKept(t *testing.T) {
	java, err := engine.FindJava(t.Context(), fakejdk.Install(t, 25, `
		given -XX:-UseSuperWord || given -XX:CompileCommand=exclude,Blur::render && play compiled 0
		given -XX:+UseSerialGC || play compiled 0
		cat "$saved/compiled.txt"; exec sleep 600`))
	if err != nil {
		t.Fatal(err)
	}
	java.Flags = map[string]engine.Flag{ // few, since each that is tried costs the time limit
		"ReplayCompiles": {}, "LogFile": {}, "UseSerialGC": {}, "UseTLAB": {},
		"UseSuperWord": java.Flags["UseSuperWord"],
	}
	main, err := casefile.ParseCompilation([]byte("compile Blur render ([B[BLBlur$Tint;)I -1 4\n"))
	if err != nil {
		t.Fatal(err)
	}
	c := &casefile.Case{Options: []string{"-XX:-UseTLAB", "-XX:+UseSerialGC"}}
	c.Main = "replay.log"
	runner := engine.Runner{Java: java, Timeout: time.Second}
	job := Job{Runner: runner, Engines: []engine.Engine{cireplay.Engine{}}, Progress: func(string, int, int64) {}}
	got, err := Reduce(t.Context(), job, c.WithMain(main))
	if err != nil || got.Case == nil || got.Case.Crash != nil ||
		!slices.Equal(got.Options, []string{"-XX:+UseSerialGC"}) ||
		!slices.Contains(got.Workarounds, "-XX:-UseSuperWord") || len(got.Workarounds) != 2 {
		t.Errorf("got %+v, %v", got, err)
	}
}
