package pack_test

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"github.com/replay/replay/fixtures"
	"github.com/replay/replay/replay/internal/pack"
)

// BenchmarkPack packs a committed core, or the one that $REPLAY_CORE names.
func BenchmarkPack(b *testing.B) {
	job := pack.Job{
		Input:  cmp.Or(os.Getenv("REPLAY_CORE"), fixtures.Core(b, fixtures.JDK21)),
		Output: filepath.Join(b.TempDir(), "packed"), Force: true,
	}
	b.ReportAllocs()
	for b.Loop() {
		if _, err := job.Run(b.Context()); err != nil {
			b.Fatal(err)
		}
	}
}
