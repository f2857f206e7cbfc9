package engine_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/replay/replay/fixtures"
)

// Each bug's folder holds hs_err.log, vm.replay if a compiler crashed, original/classes, and home, a link to its JDK.
func TestRealCompilerBugsWithoutTheirCores(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(fixtures.Bugs(t), "*", "vm.replay"))
	if err != nil || files == nil {
		t.Fatal("no replay files", err)
	}
	replay, same := fixtures.Command(fixtures.Binary(t)), 0
	for _, file := range files {
		bug, dir := filepath.Dir(file), t.TempDir()
		classes := filepath.Join(dir, "classes")
		if err := os.CopyFS(classes, os.DirFS(filepath.Join(bug, "original", "classes"))); err != nil {
			t.Fatal(err)
		}
		made := replay.Run(t, dir, "extract", filepath.Join(bug, "hs_err.log"), "--class-path", classes, "-o", "case")
		if err := os.RemoveAll(classes); err != nil || made.Status != 0 {
			t.Errorf("%s: %s (%v)", bug, made.Stderr, err)
		}
		ran := replay.Run(t, dir, "run", "case", "--java-home", filepath.Join(bug, "home"))
		if bytes.HasPrefix(ran.Stdout, []byte("same-crash")) {
			same++
		} else {
			t.Logf("%s: %s", filepath.Base(bug), ran.Stdout)
		}
	}
	if t.Logf("%d of %d crash again", same, len(files)); same*10 < len(files)*9 {
		t.Error("that is fewer than 90%")
	}
}
