package main

import (
	"bytes"
	"testing"

	"github.com/replay/replay/fixtures"
)

func TestMain(m *testing.M) {
	fixtures.Main(m, func() int { main(); return 0 })
}

func TestExitStatusReachesTheShell(t *testing.T) {
	got := fixtures.Command(fixtures.Binary(t)).Run(t, t.TempDir(), "triage", "absent.log")
	if got.Status != 2 || !bytes.Contains(got.Stderr, []byte("absent.log")) {
		t.Errorf("exit status %d, and %q", got.Status, got.Stderr)
	}
}
