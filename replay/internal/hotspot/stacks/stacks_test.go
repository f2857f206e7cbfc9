package stacks_test

import (
	"bytes"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/replay/replay/core"
	"github.com/replay/replay/fixtures"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/hotspot/stacks"
	"github.com/replay/replay/replay/internal/report"
	"github.com/replay/replay/replay/internal/threads"
)

var update = flag.Bool("update", false, "record testdata again from running JVMs")

// recorded are the versions of which testdata has all that Read reads, and what jstack printed.
var recorded = []string{fixtures.JDK8, fixtures.JDK21, fixtures.JDK25}

func stem(version string) string { return filepath.Base(fixtures.Stem(version)) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func read(image *core.Image) *threads.Dump { return must(stacks.Read(must(hotspot.Open(image, nil)))) }

func openRunning(t *testing.T, pid string) *core.Image {
	t.Helper()
	image := must(core.OpenProcess(t.Context(), must(strconv.Atoi(pid)), core.Options{Record: true},
		func(image *core.Image) bool {
			vm, err := hotspot.Open(image, nil)
			if err != nil {
				return false
			}
			dump, err := stacks.Read(vm)
			return err == nil && !dump.Collecting && dump.Missing() == nil
		}))
	t.Cleanup(func() { _ = image.Close() })
	return image
}

func openRecorded(t *testing.T, name string) *core.Image {
	t.Helper()
	image := must(core.Open(t.Context(), filepath.Join("testdata", name+".zst"), core.Options{}))
	t.Cleanup(func() { _ = image.Close() })
	return image
}

func record(image *core.Image, name string) {
	var packed bytes.Buffer
	must(image.WritePacked(&packed))
	must(0, os.WriteFile(filepath.Join("testdata", name+".zst"), packed.Bytes(), 0o600))
}

func thread(t *testing.T, dump *threads.Dump, name string) *threads.Thread {
	t.Helper()
	i := slices.IndexFunc(dump.Threads, func(t *threads.Thread) bool { return t.Name == name })
	if i < 0 {
		t.Fatalf("there is no thread %q", name)
	}
	return dump.Threads[i]
}

func wantAsJstack(t *testing.T, dump *threads.Dump, jstack []byte) {
	t.Helper()
	if missing := dump.Missing(); missing != nil {
		t.Error(missing)
	}
	var text strings.Builder
	must(0, report.Threads(&text, dump))
	got, want := fixtures.Stacks(text.String()), fixtures.Stacks(string(jstack))
	if dump.Major >= 21 {
		virtual := thread(t, dump, "thawed")
		id := "#" + strconv.FormatInt(virtual.ID, 10)
		// Most of these calls are still in the heap.
		n := strings.Count(strings.Join(got[id], "\n"), "Bustle.descend(")
		if n != 21 || virtual.State != threads.Parked {
			t.Errorf("the virtual thread is %s, with %d calls of descend", virtual.State, n)
		}
		// jstack gives neither its state nor what it is parked for, and at first not even its frames.
		got[id] = slices.DeleteFunc(got[id], func(line string) bool { return !strings.HasPrefix(line, "\tat ") })
		if want[id] == nil {
			delete(got, id)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" || len(want) < 8 {
		t.Errorf("of %d threads (-jstack +ours):\n%s", len(want), diff)
	}
	if !slices.ContainsFunc(thread(t, dump, "sleeper").Frames, func(f threads.Frame) bool {
		return f.Inlined && len(f.Locks) > 0
	}) {
		t.Error("no inlined frame holds a lock")
	}
	thread(t, dump, "parker é世")
}

func TestRecordedThreadsAreAsJstackHadThem(t *testing.T) {
	for _, version := range recorded {
		t.Run(version, func(t *testing.T) {
			name := stem(version)
			wantAsJstack(t, read(openRecorded(t, name)), must(os.ReadFile(filepath.Join("testdata", name+".txt"))))
		})
	}
}

func TestRunningThreadsAreAsJstackHasThem(t *testing.T) {
	for _, version := range []string{fixtures.JDK8, fixtures.JDK11, fixtures.JDK17, fixtures.JDK21, fixtures.JDK25} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			jdk, recording := fixtures.JDK(t, version), *update && slices.Contains(recorded, version)
			pid := fixtures.StartBustle(t, jdk, recording) // so that the record names no path of this machine
			image := openRunning(t, pid)
			jstack := exec.CommandContext(t.Context(), jdk.Tool("jstack"), pid)
			if recording {
				jstack = exec.CommandContext(t.Context(), "nsenter", "--all", "-t", pid, "/opt/jdk/bin/jstack", "1")
			}
			printed := must(jstack.Output())
			if wantAsJstack(t, read(image), printed); recording {
				record(image, stem(version))
				must(0, os.WriteFile(filepath.Join("testdata", stem(version)+".txt"), printed, 0o600))
			}
		})
	}
}

func TestAThreadThatIsComputingHasItsWholeStack(t *testing.T) {
	if *update {
		image := openRunning(t, fixtures.StartBustle(t, fixtures.JDK(t, fixtures.JDK17), true, "busy"))
		read(image)
		record(image, "busy")
	}
	computer := thread(t, read(openRecorded(t, "busy")), "computer")
	var methods []string
	for _, f := range computer.Frames {
		methods = append(methods, f.Method)
	}
	const outermost = "compute run run lambda$start$0 run run"
	if got := strings.Join(methods, " "); !strings.HasSuffix(got, outermost) || !computer.Frames[0].Approximate {
		t.Errorf("the frames are %s, and the first is %+v", got, computer.Frames[0])
	}
}
