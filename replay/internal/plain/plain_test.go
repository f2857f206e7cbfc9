package plain_test

import (
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/replay/replay/replay/internal/plain"
)

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		"größe 小包":         "größe 小包",
		"a\x1b[2Jb\tc\nd":  `a\x1b[2Jb\tc\nd`,
		"\xc0\x80\u202eok": `\xc0\x80\u202eok`,
	} {
		if got := plain.Text(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNothingUnprintableGetsThrough(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		got := plain.Text(string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")) + rapid.String().Draw(t, "text"))
		if !utf8.ValidString(got) || strings.ContainsFunc(got, func(r rune) bool { return !unicode.IsPrint(r) }) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestShell(t *testing.T) {
	for word, want := range map[string]string{
		"core.4242.replay": "core.4242.replay",
		"":                 "''",
		"a$b c":            "'a$b c'",
		"it's":             `'it'\''s'`,
		"A::<init>":        "'A::<init>'",
	} {
		if got := plain.Shell(word); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestNearest(t *testing.T) {
	names := []string{"keep-strings", "exact", "method", "compile-id"}
	for typed, want := range map[string][]string{
		"exakt": {"exact"}, "strings": {"keep-strings"}, "METHODS": {"method"}, "banana": nil,
	} {
		if got := plain.Nearest(typed, names, 2); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", typed, got, want)
		}
	}
}
