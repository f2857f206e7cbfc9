package snapshot_test

import (
	"archive/zip"
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/replay/replay/fixtures"
	"github.com/replay/replay/replay/internal/snapshot"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func storedBytes(t testing.TB) []byte {
	t.Helper()
	data, err := os.ReadFile(fixtures.Path(t, "stored/2/case/snapshot.zip"))
	must(t, err)
	return data
}

func stored(t testing.TB) *snapshot.Snapshot {
	t.Helper()
	s, err := snapshot.Unmarshal(storedBytes(t))
	must(t, err)
	return s
}

func TestWhatIsWrittenIsRead(t *testing.T) {
	want := stored(t)
	data, err := want.Marshal()
	must(t, err)
	got, err := snapshot.Unmarshal(data)
	must(t, err)
	if diff := cmp.Diff(want, got); diff != "" || len(got.Objects) == 0 {
		t.Errorf("%d objects (-want +got):\n%s", len(got.Objects), diff)
	}
}

func TestAnyNameSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := snapshot.Name(rapid.SliceOf(rapid.Byte()).Draw(t, "name"))
		text, _ := want.MarshalText()
		var got snapshot.Name
		if err := got.UnmarshalText(text); err != nil || got != want {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestDamageIsNamed(t *testing.T) {
	last := func(s *snapshot.Snapshot) *snapshot.Class { return &s.Classes[len(s.Classes)-1] }
	for want, damage := range map[string]func(*snapshot.Snapshot){
		"refers to class 9999": func(s *snapshot.Snapshot) { s.Methods[0].Class = 9999 },
		"refers to object -1": func(s *snapshot.Snapshot) {
			s.Methods[0].Constants = []snapshot.Constant{{Object: -1}}
		},
		"names no method to compile":   func(s *snapshot.Snapshot) { s.Task.Method = 0 },
		"no compilation level 9":       func(s *snapshot.Snapshot) { s.Task.Level = 9 },
		"inline tree is out of place":  func(s *snapshot.Snapshot) { s.Task.Inlined[1].Depth = 5 },
		"unknown kind \"mine\"":        func(s *snapshot.Snapshot) { s.Loaders[0].Kind = "mine" },
		"unknown state \"running\"":    func(s *snapshot.Snapshot) { last(s).State = "running" },
		"before one of its supertypes": func(s *snapshot.Snapshot) { s.Classes[0].Supertypes = []snapshot.ClassID{1} },
		"class file is missing":        func(s *snapshot.Snapshot) { last(s).File = nil },
		"count or a size is negative":  func(s *snapshot.Snapshot) { s.Methods[0].Throws = -1 },
		"element outside its bounds": func(s *snapshot.Snapshot) {
			s.Objects[0].Elements = []snapshot.Element{{Index: 99}}
		},
		"holds a value of another type": func(s *snapshot.Snapshot) {
			s.Classes[0].Statics = []snapshot.Field{{Name: "a", Descriptor: "[I", Value: snapshot.Value{Bits: 0x7f00}}}
		},
	} {
		s := stored(t)
		damage(s)
		data, err := s.Marshal()
		must(t, err)
		if _, err := snapshot.Unmarshal(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestABombIsRefusedUnread(t *testing.T) {
	var bomb bytes.Buffer
	archive := zip.NewWriter(&bomb)
	_, err := archive.CreateRaw(
		&zip.FileHeader{Name: "snapshot.json", Method: zip.Deflate, UncompressedSize64: 1 << 40},
	)
	must(t, err)
	must(t, archive.Close())
	if _, err := snapshot.Unmarshal(bomb.Bytes()); err == nil || !strings.Contains(err.Error(), "limit of 256 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestMaskedStringsAreNamedByTheirFields(t *testing.T) {
	masked := snapshot.Object{Kind: snapshot.String, Masked: true}
	field := snapshot.Field{Name: "URL", Descriptor: "Ljava/lang/String;", Value: snapshot.Value{Object: 1}}
	s := &snapshot.Snapshot{
		Classes: []snapshot.Class{
			{Name: "shop/Config", Statics: []snapshot.Field{field, {Name: "PORT", Descriptor: "I"}}},
		},
		Objects: []snapshot.Object{masked, {Kind: snapshot.String}, masked},
	}
	if got, want := s.MaskedStrings(), []string{"a constant string", "shop.Config.URL"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := len(s.Numbers()); got != 1 {
		t.Errorf("counted %d numbers", got)
	}
}
