package diagnose

import (
	"strings"

	"github.com/replay/replay/replay/internal/crash"
)

func isThreadRefused(c *crash.Crash) bool {
	if !isExhausted(c) || !strings.Contains(c.Exhaustion.Purpose, "Cannot create") ||
		!strings.Contains(strings.ToLower(c.Exhaustion.Purpose), "thread") {
		return false
	}
	// A thread's stack is memory too.
	return c.Warnings.ThreadError == "EPERM" || !hitProcessLimit(c) && !hitWindowsCommit(c) && !hitMappingLimit(c) &&
		c.JVM.System() != "windows"
}

func tellThreadRefused(c *crash.Crash, f *Finding) {
	f.sign("thread refused")
	const seccomp = "Update Docker to 20.10.10 or later, with its runc and libseccomp. " +
		"To confirm the cause first, run the container once with this flag."
	const unconfined = "--security-opt seccomp=unconfined"
	if c.Warnings.ThreadError == "EPERM" {
		f.say("The JVM was forbidden to start a thread, likely by a container's seccomp filter.")
		f.note("pthread_create failed with EPERM, which is no lack of memory, whatever the log's head says. " +
			"An old filter refuses clone3, which glibc uses from 2.34 on.")
		f.advise(seccomp, unconfined)
		return
	}
	f.say("The system refused the JVM a thread, likely at a limit on their number.")
	f.note("The log's head speaks of memory, but it says that of any resource.")
	if limit := c.Memory.ThreadLimit; limit > 0 {
		f.note("The user may have %d processes and threads in all (ulimit -u).", limit)
	}
	f.advise("Count the user's threads, and raise the limit that they have reached: ulimit -u, "+
		"systemd's TasksMax, or the container's --pids-limit.", `ps -L -u "$USER" | wc -l`)
	if c.Warnings.ThreadError == "" {
		f.advise("If the console says that pthread_create failed with EPERM, the cause is a container's old seccomp "+
			"filter instead. "+seccomp, unconfined)
	}
}
