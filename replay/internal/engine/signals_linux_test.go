package engine_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/replay/replay/fixtures"
	"github.com/replay/replay/fixtures/fakejdk"
)

func TestAnEndedRunLeavesNothingBehind(t *testing.T) {
	b := bench{binary: fixtures.Binary(t)}
	dir, home := b.extract(t, blurCore(t)), fakejdk.Install(t, 25, `while :; do echo $$; sleep 0.01; done`)
	for _, how := range []string{"hangup", "closed pipe"} {
		scratch := t.TempDir()
		cmd := exec.CommandContext(t.Context(), b.binary, "run", dir, "--java-home", home, "--engine", "hotspot", "-v")
		cmd.Env = append(os.Environ(), "TMPDIR="+scratch)
		output, err := cmd.StderrPipe()
		must(t, err)
		must(t, cmd.Start())
		line, err := bufio.NewReader(output).ReadString('\n')
		must(t, err)
		jvm, err := strconv.Atoi(strings.TrimSpace(line))
		must(t, err)
		if how == "hangup" {
			must(t, cmd.Process.Signal(syscall.SIGHUP))
		} else {
			must(t, output.Close())
		}
		_ = cmd.Wait()
		left, _ := os.ReadDir(scratch)
		if _, gone := os.Stat(fmt.Sprint("/proc/", jvm)); gone == nil || len(left) > 0 || cmd.ProcessState.Success() {
			t.Errorf("after a %s: %v, the JVM is gone: %t, and %v is left", how, cmd.ProcessState, gone != nil, left)
		}
	}
}

func TestAReplayGivesACoreHandlerNothing(t *testing.T) {
	// The limit is set just after the start, so the script waits for it.
	runner := fakeRunner(t, finishing, `for try in $(seq 500); do
		grep -q '^Max core file size  *1 ' /proc/$$/limits && play compiled 0
		grep -q '^00000000' /proc/$$/coredump_filter && play compiled 0
		sleep 0.01
	done; exit 3`)
	attempt, err := runner.Try(t.Context(), blurCase(t))
	must(t, err)
	if !attempt.Survived() {
		t.Error("the kernel would pipe this JVM's core to a handler")
	}
}
