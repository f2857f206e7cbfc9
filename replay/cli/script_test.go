package cli

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/replay/replay/fixtures"
)

var update = flag.Bool("update", false, "rewrite the expected output in the scripts")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"replay": func() { os.Exit(Main()) }})
}

// TestScripts runs the command as a user would. Each script holds the output that it expects.
func TestScripts(t *testing.T) {
	committed := filepath.Join(fixtures.Root(t), "fixtures")
	testscript.Run(t, testscript.Params{
		Dir:           "testdata/script",
		UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			env.Setenv("FIXTURES", committed)
			return nil
		},
	})
}
