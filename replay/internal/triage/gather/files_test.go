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
	if _, err := w.WriteString(text); errors.Join(err, w.Close()) != nil {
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
		"pasted":                        strings.ReplaceAll(head(segv, vmFrame), "#", ""),
		"dart/" + casefile.ManifestFile: `{"format": 1}`,
	})
	for name, want := range map[string]string{"pasted": "lost the #", "dart": "counters.tsv"} {
		if err := run(t, filepath.Join(dir, name)).Inputs[0].Err; !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q in it", name, err, want)
		}
	}
}
