package extract_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/replay/replay/fixtures"
	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/extract"
	"github.com/replay/replay/replay/internal/input"
)

// With no class path, each public pair gives a case without a fault, or says what it lacks.
func TestPublicPairs(t *testing.T) {
	samples := fixtures.Samples(t)
	files, err := os.ReadDir(filepath.Join(samples, "replays"))
	if err != nil || len(files) == 0 {
		t.Fatal("no samples", err)
	}
	for _, file := range files {
		t.Run(file.Name(), func(t *testing.T) {
			options := input.Options{Accept: input.Log, KeepText: true}
			log, err := input.Open(t.Context(), filepath.Join(samples, "hs_err", file.Name()), options)
			if err != nil {
				t.Fatal(err)
			}
			pair, err := input.PairOf(t.Context(), log, filepath.Join(samples, "replays", file.Name()))
			if err != nil {
				t.Fatal(err)
			}
			result, err := extract.FromFiles(pair, extract.Options{})
			if errors.Is(err, extract.ErrNothing) {
				return
			} else if err != nil {
				t.Fatal(err)
			}
			document, err := replay.Read(bytes.NewReader(result.Case.MainCompilation().Text()))
			if err != nil {
				t.Fatal(err)
			}
			if problems := document.Check(nil); problems != nil {
				t.Errorf("%+v", problems[0])
			}
		})
	}
}
