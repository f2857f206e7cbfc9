package driver

import (
	"archive/zip"
	"bytes"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/replay/replay/fixtures"
	"github.com/replay/replay/fixtures/driverjar"
	"github.com/replay/replay/replay/internal/snapshot"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheJarIsOfThisSource(t *testing.T) {
	want, err := driverjar.Digest(os.DirFS("java"))
	must(t, err)
	archive, err := zip.NewReader(bytes.NewReader(jar), int64(len(jar)))
	must(t, err)
	if archive.Comment != want {
		t.Error("driver.jar is stale: run `go generate` in this folder")
	}
}

// This is also where javac's warnings fail a build.
func TestTheSourceCompilesToTheJar(t *testing.T) {
	built, err := driverjar.Build(t.Context(), fixtures.JDK(t, driverjar.JDK), os.DirFS("java"))
	must(t, err)
	if !maps.Equal(checksums(t, built), checksums(t, jar)) {
		t.Error("driver.jar is not what the source compiles to: run `go generate` in this folder")
	}
}

func checksums(t *testing.T, jar []byte) map[string]uint32 {
	t.Helper()
	archive, err := zip.NewReader(bytes.NewReader(jar), int64(len(jar)))
	must(t, err)
	sums := map[string]uint32{}
	for _, entry := range archive.File {
		sums[entry.Name] = entry.CRC32
	}
	return sums
}

func TestANameStaysOneWord(t *testing.T) {
	var s steps
	s.begin("string").word("a b\ncompile 1 4 %\xc0\x80\u20ac").word("")
	if got, want := string(s.bytes()), "string a%0020b%000acompile%00201%00204%0020%0025%0000%20ac  \n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestReadTellsOnlyWhatMatters(t *testing.T) {
	p := &plan{dispensable: map[int]bool{7: true}}
	const harmless = "driver: skipped step 7: there is no class sun.Gone\n"
	got := p.read(harmless + "  12 3 b A::m\ndriver: compiling\ndriver: compiled\n")
	if !got.Started || !got.Finished || got.Partial != "" || got.Notes != nil {
		t.Errorf("a whole run: %+v", got)
	}
	got = p.read(
		harmless + strings.Repeat("driver: skipped step 8: the code of A::m differs\n", 2) + "driver: compiling\n",
	)
	if got.Finished || got.Partial != "the code of A::m differs" || strings.Count(got.Notes[0], "differs") != 1 {
		t.Errorf("a crash without a profile: %+v", got)
	}
	got = p.read("driver: skipped step 9: there is no class A\ndriver: failed: the method is not in this JVM\n")
	if got.Started || got.Rejection.Reason != "the method is not in this JVM, since there is no class A" {
		t.Errorf("a rejection: %+v", got)
	}
}

func storedSnapshot(t testing.TB) []byte {
	t.Helper()
	stored, err := os.ReadFile(fixtures.Path(t, "stored/2/case/snapshot.zip"))
	must(t, err)
	return stored
}

func stepsFor(t *testing.T, s *snapshot.Snapshot, jvm target) map[string]int {
	t.Helper()
	made, err := makePlan(s, jvm)
	must(t, err)
	counts := map[string]int{}
	for line := range strings.Lines(string(made.steps)) {
		name, _, _ := strings.Cut(line, " ")
		if counts[name]++; name == "initialize" && counts["define"]+counts["define-hidden"] > 0 {
			t.Errorf("%q comes after a class of the case is defined", line)
		}
	}
	return counts
}

func TestAnotherJDKWorksOutItsOwnStatics(t *testing.T) {
	s, err := snapshot.Unmarshal(storedSnapshot(t))
	must(t, err)
	same := stepsFor(t, s, target{release: s.Release, sameBuild: true, tiered: true})
	other := stepsFor(t, s, target{release: s.Release + 1, tiered: true})
	if same["initialize"] != 0 || other["initialize"] == 0 || other["static"] >= same["static"] {
		t.Errorf("on the same build %v, on another %v", same, other)
	}
	for _, step := range []string{"define-hidden", "adapter", "constant", "target", "record", "compile"} {
		if same[step] == 0 || other[step] != same[step] {
			t.Errorf("%s comes %d times on the same build, and %d on another", step, same[step], other[step])
		}
	}
}
