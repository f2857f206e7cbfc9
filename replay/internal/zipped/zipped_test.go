package zipped

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"testing"
)

func TestEntriesThatShareADeflaterReadBackAlone(t *testing.T) {
	text := bytes.Repeat([]byte("the same in both, "), 10_000)
	entries := []Entry{{"b", text}, {"empty", nil}, {"a/a", text[1:]}}
	packed, err := Pack(entries)
	if err != nil || len(packed) > len(text)/10 {
		t.Fatalf("%d bytes, %v", len(packed), err)
	}
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range entries {
		got, err := fs.ReadFile(archive, want.Name)
		if err != nil || !bytes.Equal(got, want.Content) || archive.File[i].Name != want.Name {
			t.Errorf("entry %d is %s, of %d bytes (%v); want %s", i, archive.File[i].Name, len(got), err, want.Name)
		}
	}
}
