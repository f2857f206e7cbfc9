package outfile_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/replay/replay/replay/internal/outfile"
)

func TestOtherContentNeedsForce(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "out")
	for _, step := range []struct {
		content string
		force   bool
		err     error
		want    string
	}{
		{"one", false, nil, "one"},
		{"one", false, nil, "one"},
		{"two", false, outfile.ErrExists, "one"},
		{"two", true, nil, "two"},
	} {
		err := outfile.Write(path, []byte(step.content), step.force)
		got, _ := os.ReadFile(path)
		entries, _ := os.ReadDir(dir)
		if !errors.Is(err, step.err) || string(got) != step.want || len(entries) != 1 {
			t.Fatalf("%+v: got %v, %q and the files %v", step, err, got, entries)
		}
	}
	if info, _ := os.Stat(path); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the mode is %v", info.Mode())
	}
}

func TestTheInputIsRefusedUnderAnyName(t *testing.T) {
	dir := t.TempDir()
	input, link := filepath.Join(dir, "core"), filepath.Join(dir, "link")
	if err := errors.Join(outfile.Write(input, nil, false), os.Link(input, link)); err != nil {
		t.Fatal(err)
	}
	if outfile.RefuseInput(link, input) == nil || outfile.RefuseInput(filepath.Join(dir, "new"), input) != nil {
		t.Error("the link should be refused, and a new name accepted")
	}
}
