package fromvm_test

import (
	"cmp"
	"os"
	"testing"

	"github.com/replay/replay/fixtures"
	"github.com/replay/replay/replay/internal/extract"
)

// $REPLAY_CORE names another core than the committed one.
func BenchmarkExtract(b *testing.B) {
	path := cmp.Or(os.Getenv("REPLAY_CORE"), fixtures.Core(b, fixtures.JDK21))
	for name, options := range map[string]extract.Options{"file": {MainOnly: true}, "case": {}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				extractCase(b, path, options)
			}
		})
	}
}
