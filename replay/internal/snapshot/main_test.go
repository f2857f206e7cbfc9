package snapshot_test

import (
	"testing"

	"github.com/replay/replay/fixtures"
	"github.com/replay/replay/replay/cli"
)

func TestMain(m *testing.M) { fixtures.Main(m, cli.Main) }
