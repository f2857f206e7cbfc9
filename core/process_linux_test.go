package core

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
	"unsafe"
)

const roleVariable = "CORE_TEST_ROLE"

// counters are pages apart, and the first is never behind the last nor more than one ahead.
var counters [4 * pageSize]atomic.Uint64

// TestChild is the other process of the tests below.
func TestChild(t *testing.T) {
	switch role := os.Getenv(roleVariable); role {
	case "":
		t.Skip("only other tests run it")
	case "count":
		fmt.Println(uintptr(unsafe.Pointer(&counters)))
		for {
			counters[0].Add(1)
			counters[len(counters)-1].Add(1)
		}
	default:
		pid, _ := strconv.Atoi(role)
		fmt.Println(0)
		for {
			_, _ = OpenProcess(t.Context(), pid, Options{}, func(*Image) bool {
				time.Sleep(time.Second / 50)
				return false
			})
		}
	}
}

func startChild(t *testing.T, role string) (*exec.Cmd, Address) {
	t.Helper()
	cmd := exec.Command(os.Args[0], "-test.run=^TestChild$") //nolint:noctx // a context would have it waited for
	cmd.Env = append(os.Environ(), roleVariable+"="+role)
	output, err := cmd.StdoutPipe()
	if err = errors.Join(err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	var at Address
	if _, err := fmt.Fscan(bufio.NewReader(output), &at); err != nil {
		t.Fatal(err)
	}
	return cmd, at
}

// count returns the child's first counter, and checks the last against it.
func count(t *testing.T, pid int, at Address) Address {
	t.Helper()
	both := func(im *Image) (first, last Address, err error) {
		first, firstErr := im.Pointer(at)
		last, lastErr := im.Pointer(at.Add(8 * int64(len(counters)-1)))
		return first, last, errors.Join(firstErr, lastErr)
	}
	im, err := OpenProcess(t.Context(), pid, Options{}, func(im *Image) bool {
		_, _, err := both(im)
		return err == nil
	})
	if errors.Is(err, fs.ErrPermission) {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	defer im.Close()
	first, last, err := both(im)
	if err != nil || first-last > 1 || !im.Live() || len(im.Stops()) == 0 || im.Threads[0].SP == 0 {
		t.Fatalf("the counters are %d and %d (%v), after stops of %v", first, last, err, im.Stops())
	}
	_, err = im.Read(at.Add(8*int64(len(counters)/2)), 1)
	if fault, ok := errors.AsType[*Fault](err); len(im.Stops()) == 2 && (!ok || fault.Reason != Changed) {
		t.Errorf("a page that the job never read gives %v", err)
	}
	return first
}

func awaitState(t *testing.T, pid int, letters string) {
	t.Helper()
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(time.Millisecond) {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		if _, rest, ok := strings.Cut(string(stat), ") "); ok && strings.Contains(letters, rest[:1]) {
			return
		}
	}
	t.Fatalf("process %d never came into one of the states %s", pid, letters)
}

func TestAProcessIsReadAtOneInstantAndRunsOn(t *testing.T) {
	child, at := startChild(t, "count")
	for first := count(t, child.Process.Pid, at); count(t, child.Process.Pid, at) == first; {
		awaitState(t, child.Process.Pid, "RS")
	}
}

func TestAProcessThatWasSuspendedStaysSo(t *testing.T) {
	child, at := startChild(t, "count")
	if err := child.Process.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	awaitState(t, child.Process.Pid, "T")
	if before, after := count(t, child.Process.Pid, at), count(t, child.Process.Pid, at); before != after {
		t.Errorf("it counted from %d to %d", before, after)
	}
	awaitState(t, child.Process.Pid, "T")
}

func TestAProcessOutlivesAReaderThatIsKilled(t *testing.T) {
	scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope")
	if len(scope) > 0 && scope[0] != '0' && os.Geteuid() != 0 {
		t.Skip("here only a parent may trace")
	}
	child, at := startChild(t, "count")
	count(t, child.Process.Pid, at)
	reader, _ := startChild(t, strconv.Itoa(child.Process.Pid))
	awaitState(t, child.Process.Pid, "t")
	_, _ = reader.Process.Kill(), reader.Wait()
	awaitState(t, child.Process.Pid, "RS")
}

func TestAProcessThatIsNotThere(t *testing.T) {
	const aboveAnyPID = 1<<22 + 1
	if _, err := OpenProcess(t.Context(), aboveAnyPID, Options{}, nil); !strings.Contains(fmt.Sprint(err), "pgrep") {
		t.Errorf("the error is %v", err)
	}
}
