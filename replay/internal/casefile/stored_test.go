package casefile_test

import (
	"path/filepath"
	"testing"

	"github.com/replay/replay/fixtures"
	"github.com/replay/replay/replay/internal/casefile"
)

func TestStoredCasesOpenWhole(t *testing.T) {
	folders, _ := filepath.Glob(filepath.Join(fixtures.Path(t, "stored"), "*", "case"))
	if len(folders) == 0 {
		t.Fatal("no stored cases")
	}
	for _, folder := range folders {
		stored, err := casefile.Read(folder)
		if err != nil || len(stored.Classes) == 0 || len(stored.Options) == 0 ||
			stored.MainCompilation().Replay.Compile() == nil {
			t.Errorf("%s does not open whole: %v", folder, err)
		}
	}
}
