package casefile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/replay/replay/fixtures"
)

func TestABareFileTakesTheCrashOfItsLog(t *testing.T) {
	log, err := os.ReadFile(fixtures.Path(t, "fakejdk/saved/crash.hs_err"))
	check(t, err)
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "hs_err_pid7.log"), log, 0o600))
	for _, test := range []struct {
		name, method string
		recorded     bool
	}{
		{"replay_pid7.log", "render", true},
		{"replay_pid7.log", "another", false},
		{"replay_pid8.log", "render", false},
		{"my copy.txt", "render", false},
	} {
		text := "compile Blur " + test.method + " ()V -1 4\r\n"
		check(t, os.WriteFile(filepath.Join(dir, test.name), []byte("\ufeff"+text), 0o600))
		c, err := Open(filepath.Join(dir, test.name))
		check(t, err)
		if (c.Crash != nil) != test.recorded || string(c.MainCompilation().Text()) != text || !isFileName(c.Main) {
			t.Errorf("%+v: got %+v", test, c.Manifest)
		}
	}
	_, err = Open(filepath.Join(dir, "hs_err_pid7.log"))
	if err == nil || !strings.Contains(err.Error(), "replay extract") {
		t.Errorf("a log opens as a case: %v", err)
	}
}
