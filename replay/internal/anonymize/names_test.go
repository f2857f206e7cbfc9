package anonymize_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/replay/replay/replay/internal/anonymize"
	"github.com/replay/replay/replay/internal/java"
	"github.com/replay/replay/replay/internal/snapshot"
)

func newNames(t *testing.T) *anonymize.Names {
	t.Helper()
	s := &snapshot.Snapshot{
		Task:    snapshot.Task{Method: 1},
		Classes: []snapshot.Class{{Name: "java/util/List"}},
		Methods: []snapshot.Method{{Class: 1, Name: "size", Descriptor: "()I"}},
	}
	names, err := anonymize.New(s, s)
	if err != nil {
		t.Fatal(err)
	}
	return names
}

func TestOnlyTheJDKsNamesStay(t *testing.T) {
	names := newNames(t)
	got := names.Descriptor("(ILshop/Ledger;[[Lshop/Line;Ljava/util/List;Ljavax/inject/Provider;)LLedger;")
	if want := "(ILp1/C1;[[Lp1/C2;Ljava/util/List;Lp2/C3;)LC4;"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if names.Member("size", "()I") != "size" || names.Member("size", "()J") == "size" {
		t.Error("a name is the JDK's only with the JDK's descriptor")
	}
	inherited := anonymize.Secret{Text: "modCount", Descriptor: "I"}
	if names.Member("modCount", "I") == "modCount" ||
		names.Sparing([]anonymize.Secret{inherited}).Member("modCount", "I") != "modCount" {
		t.Error("a name that nothing declares goes, unless it is spared")
	}
}

func TestAStringKeepsOnlyItsShape(t *testing.T) {
	names := newNames(t)
	rapid.Check(t, func(t *rapid.T) {
		text := java.Encode(rapid.StringOf(rapid.SampledFrom([]rune("ab\x00\x01\x02é€📦"))).Draw(t, "text"))
		before, hidden := java.Units(text), names.Literal(text)
		after := java.Units(hidden)
		if len(after) != len(before) || strings.ContainsAny(java.Decode(hidden), "abé€📦") {
			t.Fatalf("got %q", hidden)
		}
		for i, unit := range before {
			if isPlace := unit == 1 || unit == 2; isPlace != (after[i] == unit) || (unit > 0xff) != (after[i] > 0xff) {
				t.Fatalf("unit %d of %q has another shape", i, hidden)
			}
		}
	})
}
