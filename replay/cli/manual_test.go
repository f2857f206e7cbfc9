package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra/doc"
)

// TestManual also writes the release's man pages, into $REPLAY_MANUAL. Being a test keeps the
// Markdown renderer, and its work at start-up, out of the binary.
func TestManual(t *testing.T) {
	dir := cmp.Or(os.Getenv("REPLAY_MANUAL"), t.TempDir())
	root := newRoot()
	root.DisableAutoGenTag = true
	header := &doc.GenManHeader{Section: "1", Source: "replay", Manual: "User Commands"}
	if err := doc.GenManTree(root, header, dir); err != nil {
		t.Fatal(err)
	}
	for _, command := range root.Commands() {
		if !command.IsAvailableCommand() {
			continue
		}
		page, err := os.ReadFile(filepath.Join(dir, "replay-"+command.Name()+".1"))
		if err != nil {
			t.Fatal(err)
		}
		_, example, _ := strings.Cut(string(page), ".SH EXAMPLE")
		if !strings.Contains(example, command.CommandPath()+" ") {
			t.Errorf("the page of %s has no example of it", command.Name())
		}
	}
}
