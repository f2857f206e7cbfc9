package engine

import "golang.org/x/sys/unix"

// forbidCore covers the deaths that bypass the JVM's own handler, such as a compiler's stack overflow.
func forbidCore(pid int) {
	_ = unix.Prlimit(pid, unix.RLIMIT_CORE, &unix.Rlimit{}, nil) // it fails if the JVM has already ended
}
