package fromvm_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/replay/replay/fixtures"
	"github.com/replay/replay/fixtures/jvm"
	"github.com/replay/replay/replay/internal/casefile"
	"github.com/replay/replay/replay/internal/engine"
	"github.com/replay/replay/replay/internal/engine/cireplay"
	"github.com/replay/replay/replay/internal/extract"
)

func run(t *testing.T, jdk jvm.JDK, c *casefile.Case) *engine.Result {
	t.Helper()
	java := must(engine.FindJava(t.Context(), jdk.Home))
	runner := engine.Runner{Java: java, Engine: cireplay.Engine{}, Timeout: engine.DefaultTimeout}
	return must(runner.Run(t.Context(), c))
}

func TestAwkwardLibrary(t *testing.T) {
	t.Parallel()
	jdk := fixtures.JDK(t, fixtures.JDK25)
	built := fixtures.Compile(t, jdk, sources, "library/module-info.java", "library/javax/ws/rs/Awkward.java")
	classes := t.TempDir()
	if err := os.CopyFS(classes, os.DirFS(built)); err != nil {
		t.Fatal(err)
	}
	for _, path := range must(filepath.Glob(filepath.Join(classes, "javax/ws/rs/*.class"))) {
		content := bytes.ReplaceAll(must(os.ReadFile(path)), []byte("StepQQQQ"), []byte(`Step"a"b`))
		content = bytes.ReplaceAll(content, []byte("QQQQ"), []byte(` "\"`))
		if os.Remove(path) != nil || os.WriteFile(strings.ReplaceAll(path, "QQQQ", `"a"b`), content, 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	crash := crashIn(t, jdk, `javax/ws/rs/Awkward::hot "\"`, "-Xshare:off", "-Dread=7001", "-Dunread=4111111111",
		"-Dinherited=7002", "--module-path", classes, "--module", "java.ws.rs/javax.ws.rs.Awkward")
	c := extractCase(t, crash.Core, extract.Options{}).Case

	for text, want := range map[string]bool{" READ J 7001\n": true, " INHERITED I 7002\n": true, "4111111111": false} {
		if strings.Contains(mainFile(c), text) != want {
			t.Errorf("%q in the file: %v", text, !want)
		}
	}
	if c.KeptNumbers != 2 {
		t.Errorf("%d numbers are counted", c.KeptNumbers)
	}
	if !slices.Contains(c.Options, ignoreErrors) {
		t.Error("the order of BlockingDeque's overpasses is taken for fixed")
	}
	if got := run(t, jdk, c); got.Outcome != engine.Compiled || got.Inlined == nil || *got.Inlined < 3 {
		t.Errorf("%+v", got)
	}
}

func TestFlightRecording(t *testing.T) {
	classes := fixtures.Compile(t, fixtures.JDK(t, fixtures.JDK21), sources, "Recorded.java")
	for _, version := range []string{fixtures.JDK21, fixtures.JDK25} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			jdk := fixtures.JDK(t, version)
			crash := crashIn(t, jdk, "Recorded::hot", "-XX:StartFlightRecording", "-cp", classes, "Recorded")
			c := extractCase(t, crash.Core, extract.Options{}).Case
			cut := len(inlineTree(crash.Replay)) > len(c.MainCompilation().Replay.Compile().Inline)
			got := run(t, jdk, c)
			if got.Rejection != nil || cut && got.Outcome != engine.Diverged || !cut && got.Outcome != engine.Compiled {
				t.Errorf("%+v", got)
			}
		})
	}
}
