package gather_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/replay/replay/fixtures"
	"github.com/replay/replay/replay/internal/casefile"
	"github.com/replay/replay/replay/internal/diagnose"
	"github.com/replay/replay/replay/internal/report"
	"github.com/replay/replay/replay/internal/triage"
)

func gzipped(t *testing.T, text string) string {
	t.Helper()
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	if _, err := io.WriteString(w, text); errors.Join(err, w.Close()) != nil {
		t.Fatal("cannot compress")
	}
	return b.String()
}

func TestCompressedText(t *testing.T) {
	result := run(t, folder(t, map[string]string{
		"log.gz":    gzipped(t, log(segv, compiler, "a.B::m", vmFrame)),
		"replay.gz": gzipped(t, replayOf("m")),
		"notes.gz":  gzipped(t, "nothing to do with it"),
	}))
	if s := report.JSONOf(
		result.Inputs[0],
	); len(result.Inputs) != 2 || s.Cause != diagnose.CompilerCrash ||
		len(s.Files) != 2 {
		t.Errorf("%d inputs, the first %+v", len(result.Inputs), s)
	}
}

func TestStandardInput(t *testing.T) {
	text := log(segv, compiler, "a.B::m", vmFrame)
	pipe, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := w.WriteString(gzipped(t, text)); errors.Join(err, w.Close()) != nil {
		t.Fatal("cannot fill the pipe")
	}
	core, err := os.Open(fixtures.Core(t, fixtures.JDK21))
	if err != nil {
		t.Fatal(err)
	}
	defer func(original *os.File) { os.Stdin = original }(os.Stdin)
	for kind, f := range map[triage.Kind]*os.File{triage.Log: pipe, triage.Core: core} {
		os.Stdin = f
		if s := summary(t, "-"); s.Kind != kind || s.Cause != diagnose.CompilerCrash {
			t.Errorf("%s: read as %s, %s", kind, s.Kind, s.Cause)
		}
		_ = f.Close()
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	dir := folder(t, map[string]string{
		"notes":                         "It said: A fatal error has been detected by the Java Runtime Environment",
		"dart/" + casefile.ManifestFile: `{"format": 1}`,
	})
	for name, want := range map[string]string{"notes": "other text", "dart": "counters.tsv"} {
		if err := run(t, filepath.Join(dir, name)).Inputs[0].Err; !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q in it", name, err, want)
		}
	}
}

func TestEachCrashInAFileCounts(t *testing.T) {
	first, second := log(segv, compiler, "a.B::m", vmFrame), log(segv, inJava, "", jitFrame)
	result := run(t, folder(t, map[string]string{"all": first + second + "restarting\n" + first}))
	var got []string
	for _, in := range result.Inputs {
		s := report.JSONOf(in)
		got = append(got, fmt.Sprint(s.Line, " ", s.Cause))
	}
	want := "2 compiler-crash, 19 compiled-code-crash, 35 compiler-crash"
	if strings.Join(got, ", ") != want || result.Groups[0].Count != 2 {
		t.Errorf("got %q, want %q", got, want)
	}
}
