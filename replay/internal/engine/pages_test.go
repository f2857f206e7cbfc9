package engine_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/replay/replay/fixtures"
)

func TestTutorial(t *testing.T) {
	b, dir := newBench(t, fixtures.BuggyJDK17), t.TempDir()
	fixtures.NeedCores(t)
	for prefix, home := range map[string]string{"jdk-old": b.home, "jdk-new": fixtures.JDK(t, fixtures.JDK17).Home} {
		must(t, os.MkdirAll(filepath.Join(dir, prefix, "lib"), 0o755))
		must(t, os.Symlink(home, filepath.Join(dir, prefix, "lib", "jvm")))
	}
	fixtures.TypePage(t, "docs/tutorial.md", dir, filepath.Dir(b.binary), filepath.Join(b.home, "bin"))
}

func TestWorkedExample(t *testing.T) {
	b := newBench(t, fixtures.JDK25)
	fixtures.TypePage(t, "docs/worked-example.md", t.TempDir(), filepath.Dir(b.binary), filepath.Join(b.home, "bin"))
}
