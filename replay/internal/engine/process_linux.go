package engine

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// start starts a JVM that dies with this process, and dumps no core. The JVM's own option does not cover the
// deaths that bypass its handler, such as a compiler's stack overflow, and JDK 8 has none.
func start(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		return err
	}
	// Where cores are piped to a handler, the kernel heeds no limit but one of exactly 1.
	if unix.Prlimit(cmd.Process.Pid, unix.RLIMIT_CORE, &unix.Rlimit{Cur: 1, Max: 1}, nil) != nil {
		// The hard limit is 0, or the JVM has ended. A handler may then be called, but gets no memory.
		_ = os.WriteFile(fmt.Sprintf("/proc/%d/coredump_filter", cmd.Process.Pid), []byte("0"), 0o600)
	}
	return nil
}
