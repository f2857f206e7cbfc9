package unwind_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/replay/replay/core"
	"github.com/replay/replay/core/unwind"
	"github.com/replay/replay/fixtures"
)

func open(t *testing.T, path string) *core.Image {
	t.Helper()
	im, err := core.Open(t.Context(), path, core.Options{Record: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = im.Close() })
	return im
}

// crashOf returns the crash of the first thread, and the place of each frame.
func crashOf(t *testing.T, im *core.Image) ([]unwind.Frame, []string) {
	t.Helper()
	trace := unwind.Backtrace(im, im.Threads[0])
	places := placesOf(im, trace.Crash())
	if len(places) == 0 {
		t.Fatalf("no signal frame among %d frames: %v", len(trace.Frames), trace.Err)
	}
	return trace.Crash(), places
}

// crashAlsoPacked is crashOf, and checks that a packed core gives the same.
func crashAlsoPacked(t *testing.T, path string) ([]unwind.Frame, []string) {
	t.Helper()
	im := open(t, path)
	frames, places := crashOf(t, im)
	file, err := os.Create(filepath.Join(t.TempDir(), "packed"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if stats, err := im.WritePacked(file); err != nil || stats.MemoryBytes > 16<<10 {
		t.Fatalf("pack: %+v, %v", stats, err)
	}
	packedFrames, packedPlaces := crashOf(t, open(t, file.Name()))
	if diff := cmp.Diff(frames, packedFrames) + cmp.Diff(places, packedPlaces); diff != "" {
		t.Errorf("the packed core differs:\n%s", diff)
	}
	return frames, places
}

func TestCProgram(t *testing.T) {
	fixtures.Tool(t, "gcc")
	fixtures.NeedCores(t)
	source, _ := filepath.Abs("testdata/crash.c")
	calls := []string{"faulting", "realigned", "main"}
	for _, c := range []struct {
		name, flags, run string
		address          core.Address
		want             []string
	}{
		{"unwind tables", "-O1 -fomit-frame-pointer", "./crash", 0x58, calls},
		{"fixed address", "-O1 -no-pie", "./crash", 0x58, calls},
		{"frame pointers", "-O0 -fno-asynchronous-unwind-tables", "./crash", 0x58, calls},
		{"wild call", "-O1", "./crash wild", 0x10, append([]string{"0x0000000000000010"}, calls...)},
		{"no return", "-O1 -fno-toplevel-reorder", "./crash no return", 0x58, []string{"dying", "guilty", "main"}},
		{
			"libc gone",
			"-O1",
			"cp $(gcc -print-file-name=libc.so.6) .; LD_LIBRARY_PATH=. ./crash; rm libc.so.6", 0x58, calls,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			script := "gcc " + c.flags + ` -o crash "$0" && ulimit -c unlimited; ` + c.run
			cmd := exec.CommandContext(t.Context(), "sh", "-c", script, source)
			cmd.Dir = t.TempDir()
			output, _ := cmd.CombinedOutput() // only the core tells success
			cores, _ := filepath.Glob(filepath.Join(cmd.Dir, "core*"))
			if len(cores) != 1 {
				t.Fatalf("no core: %s", output)
			}
			frames, places := crashAlsoPacked(t, cores[0])
			if s := frames[0].Interrupted.Signal; s.Name != "SIGSEGV" || s.Address != c.address {
				t.Errorf("signal %#v", s)
			}
			if len(places) < len(c.want) || !slices.EqualFunc(places[:len(c.want)], c.want, strings.Contains) {
				t.Errorf("frames %q, want %q", places, c.want)
			}
		})
	}
}

func TestFramesEqualTheJVMsOwn(t *testing.T) {
	for _, version := range []string{fixtures.JDK8, fixtures.JDK25} {
		crash, _ := fixtures.CrashTariff(t, version)
		want := loggedFrames(t, crash.HsErr)
		want = slices.DeleteFunc(want, func(place string) bool { return !strings.HasPrefix(place, "[libjvm") })
		_, places := crashAlsoPacked(t, crash.Core)
		if len(want) < 5 ||
			!slices.EqualFunc(places[:min(len(want), len(places))], want, strings.HasPrefix) { // JDK 8 prints no names
			t.Errorf("JDK %s:\n%s", version, cmp.Diff(want, places))
		}
	}
}
