package unwind_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/replay/replay/core"
	"github.com/replay/replay/core/unwind"
	"github.com/replay/replay/fixtures"
)

// loggedFrames returns the places of the native frames at the top of an hs_err file's stack.
func loggedFrames(t *testing.T, path string) (places []string) {
	t.Helper()
	log, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	_, stack, _ := strings.Cut(string(log), "\nNative frames:")
	for _, line := range strings.Split(stack, "\n")[1:] {
		if !strings.HasPrefix(line, "V  ") && !strings.HasPrefix(line, "C  ") {
			break
		}
		places = append(places, strings.TrimSpace(line[3:]))
	}
	return places
}

func placesOf(im *core.Image, frames []unwind.Frame) (places []string) {
	for _, l := range unwind.Locate(im, frames...) {
		places = append(places, l.String())
	}
	return places
}

// offsets cuts the names off: the JVM spells a few differently, and adds source lines.
func offsets(places []string) (short []string) {
	for _, place := range places {
		offset, _, _ := strings.Cut(place, "]")
		short = append(short, offset)
	}
	return short
}

func TestCommittedCoresGiveTheFramesOfTheirLogs(t *testing.T) {
	for _, name := range []string{"native", "interrupted"} {
		im := open(t, fixtures.CoreNamed(t, name))
		want := offsets(loggedFrames(t, fixtures.Log(t, name)))
		frames, places := crashOf(t, im)
		got := offsets(places)
		if len(want) == 0 || !slices.Equal(got[:min(len(got), len(want))], want) {
			t.Errorf("%s:\n%s", name, cmp.Diff(want, got))
		}
		if len(frames) < 3 {
			continue
		}
		second := frames[1]
		rest := unwind.From(im, second.PC, second.SP, second.FP)
		if diff := cmp.Diff(places[1:], placesOf(im, rest.Frames)); diff != "" {
			t.Errorf("%s, from its second frame:\n%s", name, diff)
		}
	}
}

// A failed check calls abort, so the log's frames are the outer part of the thread's.
func TestAFailedCheckEndsInTheFramesOfItsLog(t *testing.T) {
	im := open(t, fixtures.CoreNamed(t, "collector"))
	got := offsets(placesOf(im, unwind.Backtrace(im, im.Threads[0]).Frames))
	want := offsets(loggedFrames(t, fixtures.Log(t, "collector")))[1:] // the first is where the report was written
	at := slices.Index(got, want[0])
	if len(want) < 4 || at < 0 || !slices.Equal(got[at:min(len(got), at+len(want))], want) {
		t.Error(cmp.Diff(want, got))
	}
}
