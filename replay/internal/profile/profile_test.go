package profile_test

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/replay/replay/core"
	"github.com/replay/replay/fixtures"
	"github.com/replay/replay/fixtures/jvm"
	"github.com/replay/replay/fixtures/programs"
	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/extract"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/hotspot/postmortem"
	"github.com/replay/replay/replay/internal/hotspot/profiles"
	"github.com/replay/replay/replay/internal/profile"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func equal(t *testing.T, what string, got, want any, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func pattern(t testing.TB, text string) *replay.Pattern {
	return new(must(replay.ParsePattern(text))(t))
}

func fromCore(t testing.TB, path string, options profile.Options) []*profile.Method {
	t.Helper()
	image := must(core.Open(t.Context(), path, core.Options{}))(t)
	defer image.Close()
	vm := must(hotspot.Open(image, nil))(t)
	return slices.Collect(must(profiles.List(vm, postmortem.Subject(vm), options))(t).Methods)
}

func fromFile(t *testing.T, doc *replay.Document, options profile.Options) []*profile.Method {
	t.Helper()
	return slices.Collect(must(profile.FromFile(doc, options))(t).Methods)
}

func extracted(t *testing.T, path string, options extract.Options) *replay.Document {
	t.Helper()
	image := must(core.Open(t.Context(), path, core.Options{}))(t)
	defer image.Close()
	options.MainOnly = true
	c := must(extract.Extract(image, options))(t).Case
	return must(replay.Read(bytes.NewReader(c.MainCompilation().Text())))(t)
}

// The file's layout, counters and trap reasons are inferred, and the core's are read from the VM.
func TestACoreAndItsReplayFileAgree(t *testing.T) {
	for _, version := range fixtures.Versions() {
		path := fixtures.Core(t, version)
		want := fromCore(t, path, profile.Options{NoCode: true})
		if want[0].Name != programs.HotMethod || len(want[0].Records) < 20 {
			t.Fatalf("JDK %s: the listing starts with %+v", version, want[0])
		}
		if slices.ContainsFunc(want[0].Records, func(r profile.Record) bool { return r.ExceptionSeen != nil }) {
			t.Errorf("JDK %s: a VM that notes no exceptions is said to have seen none", version)
		}
		coreOnly := cmpopts.IgnoreFields(profile.Method{}, "Escape")
		equal(t, version+", the VM's file",
			fromFile(t, must(replay.ReadFile(fixtures.Replay(t, version)))(t), profile.Options{}), want, coreOnly)
		equal(t, version+", extracted",
			fromFile(t, extracted(t, path, extract.Options{Exact: true}), profile.Options{}), want, coreOnly)

		// The default file leaves out classes that cannot be loaded, but can name the compiled method's from JDK 17 on.
		if version != fixtures.JDK8 && version != fixtures.JDK11 {
			equal(t, version+", by default", fromFile(t, extracted(t, path, extract.Options{}), profile.Options{})[0],
				want[0], coreOnly)
		}
	}
}

func TestRecordsStandAtTheirInstructions(t *testing.T) {
	source := strings.Split(string(must(programs.Sources.ReadFile(programs.Tariff+".java"))(t)), "\n")
	opcodes := map[string]string{
		"branch": "if", "jump": "goto", "multi-branch": "switch", "virtual-call": "invoke",
		"counter": "invoke",
	}
	for _, version := range fixtures.Versions() {
		m := fromCore(t, fixtures.Core(t, version), profile.Options{})[0]
		megamorphic := 0
		for _, r := range m.Records {
			i := slices.IndexFunc(m.Code, func(in profile.Instruction) bool { return in.BCI == r.BCI })
			if i < 0 || !strings.Contains(m.Code[i].Text, opcodes[r.Kind]) {
				t.Fatalf("JDK %s: no instruction for the %s record at bci %d: %s", version, r.Kind, r.BCI, m.NoCode)
			}
			if slices.Contains(r.Notes, "megamorphic") {
				megamorphic++
				equal(t, "line of the megamorphic call", strings.Contains(source[m.Code[i].Line-1], "parcel.weight()"),
					true)
			}
		}
		equal(t, "megamorphic calls", megamorphic, 1)
	}
}

const threeMethods = `ciMethod A cold ()V 0 0 7 0 -1
ciMethodData A cold ()V 1 7 orig 0 data 4 0x10007 0x0 0x20 0x7 oops 0
ciMethodData A broken ()V 2 9 orig 0 data 4 0x10002 0x9 0x20063 0x0 oops 0
ciMethodData A hot ()V 2 9 orig 0 data 6 0x10005 0x0 0x7f0000000010 0x64 0x0 0x0 oops 1 2 [[I
ciMethodData A cut ()V 2 9 orig 0 data 6 0x10005`

func TestDamageEndsOneMethodOnly(t *testing.T) {
	listing := must(profile.FromFile(must(replay.Read(strings.NewReader(threeMethods)))(t), profile.Options{}))(t)
	methods := slices.Collect(listing.Methods)
	equal(t, "damage", []any{methods[0].Name, len(methods[0].Records), methods[0].Damage},
		[]any{"A::broken", 1, "damaged profile record at cell 2: tag 99 is unknown"})
	equal(t, "notes", methods[1].Records[0].Notes, []string{"never taken"})
	equal(t, "types", methods[2].Records[0].Types, []profile.Share{{Name: "int[][]", Probability: 1}})
	if len(listing.Missing) != 1 || !strings.HasPrefix(listing.Missing[0].Error(), "line 5: ") {
		t.Errorf("missing: %v", listing.Missing)
	}
}

func TestChoosingMethods(t *testing.T) {
	doc := must(replay.Read(strings.NewReader(threeMethods)))(t)
	names := func(options profile.Options) (names []string) {
		for _, m := range fromFile(t, doc, options) {
			names = append(names, m.Name)
		}
		return names
	}
	equal(t, "top", names(profile.Options{Top: 2}), []string{"A::hot", "A::broken"})
	equal(t, "pattern", names(profile.Options{Method: pattern(t, "A::c*")}), []string{"A::cold"})
	_, err := profile.FromFile(doc, profile.Options{Method: pattern(t, "A::colt")})
	if !errors.Is(err, profile.ErrNoProfile) || !strings.Contains(err.Error(), "A::cold") {
		t.Errorf("no near name in %v", err)
	}
}

// The benchmarks read the core of a JVM that died while it ran javac.
func benchmarkJavac(b *testing.B, method string) {
	path := os.Getenv("REPLAY_JAVAC_CORE")
	if path == "" {
		jdk := fixtures.JDK(b, fixtures.JDK21)
		path = fixtures.Crash(b, jdk, jvm.Trap{Compiler: jvm.C2, Skip: 300},
			must(jdk.JavacArgs(b.TempDir()))(b)...).Core
	}
	b.ReportAllocs()
	methods := 0
	for b.Loop() {
		methods = len(fromCore(b, path, profile.Options{Method: pattern(b, method)}))
	}
	b.ReportMetric(float64(methods), "methods")
}

func BenchmarkOneMethod(b *testing.B)   { benchmarkJavac(b, "java.lang.String::hashCode") }
func BenchmarkAllProfiles(b *testing.B) { benchmarkJavac(b, "*") }
