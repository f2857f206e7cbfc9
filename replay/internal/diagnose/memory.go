package diagnose

import (
	"cmp"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/replay/replay/replay/internal/crash"
	"github.com/replay/replay/replay/internal/plain"
)

const javaExhaustion = "OutOfMemory encountered"

func isJavaExhausted(c *crash.Crash) bool { return failedWith(c, javaExhaustion) }

func tellJavaExhaustion(c *crash.Crash, f *Finding) {
	_, resource, _ := strings.Cut(c.Failure.Message, javaExhaustion)
	f.sign("OutOfMemoryError" + resource)
	f.say("The Java program ran out of memory, and the JVM stopped as it was told to.")
	f.note("-XX:+CrashOnOutOfMemoryError turns an OutOfMemoryError into a fatal error. Nothing is wrong with the JVM.")
	f.advise("Raise the limit that the message names (-Xmx for the heap), or look for a leak in a heap dump.",
		"-XX:+HeapDumpOnOutOfMemoryError")
}

func isExhausted(c *crash.Crash) bool { return c.Exhaustion != nil }

func tellExhaustion(c *crash.Crash, f *Finding) {
	f.say("The JVM ran out of native memory: the operating system refused to give it more.")
	switch e := cmp.Or(c.Exhaustion, &crash.Exhaustion{}); {
	case e.Bytes > 0:
		f.note("It asked for %s (%d bytes, by %s): %s.", size(e.Bytes), e.Bytes, e.Call, e.Purpose)
	case e.Purpose != "":
		f.note("%s.", e.Purpose)
	}
	tellAvailable(c, f)
	if f.of.Method != "" {
		f.note("%s is not to blame, nor is the compiler: it only happened to ask last.", f.of.Method)
	}
	const runaway = 1 << 30
	for _, t := range cmp.Or(c.Process, &crash.Process{}).Compilers {
		if t.Memory >= runaway {
			f.note("However, the compilation of %s held %s, far more than is usual. Excluding it may help: %s",
				t.Task.Method, size(t.Memory), plain.Shell(c.JVM.ExcludeOption(t.Task.Method)))
		}
	}
	f.advise("Give the process more memory or swap, run less beside it, or lower -Xmx to leave room outside the heap.")
	f.advise("If its size grows over time, find out what takes the memory.",
		"-XX:NativeMemoryTracking=summary", "jcmd PID VM.native_memory summary")
}

func tellAvailable(c *crash.Crash, f *Finding) {
	m, swap := c.Memory, "swap"
	if c.JVM.System() == "windows" {
		swap = "commit limit (RAM and page file)"
	}
	var free []string
	if m.Physical != nil && m.PhysicalFree != nil {
		free = append(free, size(*m.PhysicalFree)+" of "+size(*m.Physical)+" RAM")
	}
	if m.Swap != nil && m.SwapFree != nil {
		free = append(free, size(*m.SwapFree)+" of "+size(*m.Swap)+" "+swap)
	}
	if len(free) > 0 {
		f.note("Available: %s.", strings.Join(free, ", "))
	} else {
		f.note("How much was available is not on record; a whole hs_err file has it.")
	}
	if m.ContainerLimit != nil && m.ContainerUsage != nil {
		f.note("Its container was using %s of %s.", size(*m.ContainerUsage), size(*m.ContainerLimit))
	}
	if m.AddressSpaceLimit != nil {
		f.note("Its address space was limited to %s (ulimit -v).", size(*m.AddressSpaceLimit))
	}
	if arch := c.JVM.Arch(); arch == "x86" || arch == "arm" {
		f.note("This is a 32-bit JVM, which can use 2 to 4 GiB at most, whatever the machine has.")
	}
}

func size(bytes uint64) string { return humanize.IBytes(bytes) }
