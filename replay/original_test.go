package replay_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/replay/replay/replay"
)

func readText(t *testing.T, text string) *replay.Document {
	t.Helper()
	doc, err := replay.Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func TestOriginalOutlivesTheCallsThatAreLeftOut(t *testing.T) {
	doc := readText(t, "version 2\ncompile A m ()V -1 4 inline 3 0 -1 0 A m ()V 1 4 0 B n ()V 2 1 0 C o ()V\n")
	original := doc.Compile().Clone()
	doc.NoteOriginal(original)
	if len(doc.Lines) != 2 {
		t.Errorf("a whole tree is noted: %s", doc.Bytes())
	}
	doc.DropProfiles(func(m replay.Method) bool { return m.Name == "n" })
	doc.NoteOriginal(original)
	again := readText(t, string(doc.Bytes()))
	if len(again.Compile().Inline) != 1 || len(again.Original().Inline) != 3 || again.Check(nil) != nil {
		t.Errorf("%s", doc.Bytes())
	}
}

func TestOrderMayVary(t *testing.T) {
	for tags, want := range map[string]bool{
		"100 1 1 1 1 1 100 1 8 1 1 12 10 1 8 1 1": true,  // two overpasses
		"1 1 1 1 100 1 8 1 1 12 10 1 100 1 8 10":  true,  // which throw different errors
		"1 8 1 1 1 1 1 1 100 1 8 1 1 12 10 1 1":   false, // one
		"10 12 1 8 1 8 1 1 1 1 1":                 false, // javac's
	} {
		line := fmt.Sprintf("ciInstanceKlass A 1 1 %d %s\n", len(strings.Fields(tags))+1, tags)
		if got := readText(t, line).Lines[0].(*replay.ClassState).OrderMayVary(); got != want {
			t.Errorf("%s: %v", tags, got)
		}
	}
}

// The answers are those of JDK 21.
func TestNumbersAndNamesAsAJVMReadsThem(t *testing.T) {
	for line, want := range map[string]string{
		"ciMethod A m ()V 0x10 010 0 0 -1": "ciMethod A m ()V 16 8 0 0 -1",
		"ciInstanceKlass A 1 1 3 010 1":    "ciInstanceKlass A 1 1 3 8 1",
		"staticfield A n I 010":            "staticfield A n I 10",
		"ciMethod A m ()V 09 0 0 0 -1":     "syntax",
		"ciMethod A m ()V 1_0 0 0 0 -1":    "syntax",
		"instanceKlass java.lang.String":   "dotted-name",
	} {
		doc := readText(t, line+"\ncompile A m ()V -1 4\n")
		got, _, _ := bytes.Cut(doc.Bytes(), []byte("\n"))
		if problems := doc.Check(nil); problems != nil {
			got = []byte(problems[0].Kind.String())
		}
		if string(got) != want {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
	if got := readText(t, "instanceKlass a.B\n").Repair(nil); string(got) != "instanceKlass a/B\n" {
		t.Errorf("repaired to %q", got)
	}
}
