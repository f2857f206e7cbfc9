package cli

import (
	"flag"
	"testing"

	"github.com/replay/replay/fixtures"
)

var update = flag.Bool("update", false, "rewrite the expected output in the scripts")

func TestMain(m *testing.M) { fixtures.Main(m, Main) }

// TestScripts runs the command as a user would. Each script holds the output that it expects.
func TestScripts(t *testing.T) { fixtures.Scripts(t, *update) }
