package diagnose

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/replay/replay/replay/internal/crash"
	"github.com/replay/replay/replay/internal/plain"
)

// Here are the rules that say which of the system's limits refused the JVM memory.

func isExhausted(c *crash.Crash) bool { return c.Exhaustion != nil }

// A pool is memory of which too little was left.
type pool struct{ size, free uint64 }

// isShort allows for what was given back between the failure and the log, as others die of it too.
func (p pool) isShort(c *crash.Crash) bool {
	return p.free < c.Exhaustion.Bytes+max(p.size/20, min(p.size/4, 128*mebibyte))
}

func value(figure *uint64) uint64 { return *cmp.Or(figure, new(uint64)) }

func hitMappingLimit(c *crash.Crash) bool {
	const usualLimit, slack = 65530, 64
	m := c.Memory
	// Where the limit is not on record, a count far above the usual one shows that it was raised.
	limit := cmp.Or(m.MappingLimit, usualLimit)
	return isExhausted(c) && m.Mappings+slack >= limit && m.Mappings <= limit+slack
}

func tellMappingLimit(c *crash.Crash, f *Finding) {
	m := c.Memory
	f.say("The JVM had as many memory mappings as Linux allows one process (vm.max_map_count).")
	f.note("It had %d. More RAM would not help.", m.Mappings)
	tellRequest(c, f)
	if m.Threads > m.Mappings/8 {
		f.note("Its %d threads took two each, so look for a leak of threads.", m.Threads)
	}
	f.advise("Raise the limit on the host; a container cannot. If the count only grows, "+
		"look for threads or mapped files that are never let go.",
		fmt.Sprint("sysctl -w vm.max_map_count=", 4*cmp.Or(m.MappingLimit, 1<<16)))
}

// processLimit returns the ulimit that may have been reached, and its flag.
func processLimit(c *crash.Crash) (limit *uint64, flag string) {
	const arena = 128 * mebibyte // which malloc reserves at once
	m := c.Memory
	if l := m.AddressSpaceLimit; l != nil && (m.Virtual == nil || *m.Virtual+c.Exhaustion.Bytes+arena > *l) {
		return l, "-v"
	}
	if l := m.DataLimit; l != nil && (m.Virtual == nil || *m.Virtual+c.Exhaustion.Bytes > *l) {
		return l, "-d"
	}
	return nil, ""
}

func hitProcessLimit(c *crash.Crash) bool {
	if !isExhausted(c) {
		return false
	}
	limit, flag := processLimit(c)
	return limit != nil && (flag == "-v" && c.Memory.Virtual != nil || !hitRAM(c))
}

func tellProcessLimit(c *crash.Crash, f *Finding) {
	limit, flag := processLimit(c)
	what, unit := "data", "LimitDATA"
	if flag == "-v" {
		what, unit = "address space", "LimitAS"
	}
	f.say("The JVM %sreached the limit of %s on its %s (ulimit %s).",
		surely(flag == "-v" && c.Memory.Virtual != nil), size(*limit), what, flag)
	tellRequest(c, f)
	f.note("A JVM reserves far more than it uses, so such a limit stops it while RAM is still free.")
	f.advise("Lift the limit where Java is started (systemd: "+unit+"=infinity), or ask the job scheduler for more. "+
		"To bound the JVM, use -Xmx or a container's limit.", "ulimit "+flag+" unlimited")
}

func hitWindowsCommit(c *crash.Crash) bool {
	const pageFileTooSmall = 1455
	m := c.Memory
	if !isExhausted(c) || m.Swap == nil || m.SwapFree == nil {
		return isExhausted(c) && c.Warnings.CommitError == pageFileTooSmall
	}
	return c.JVM.System() == "windows" && pool{*m.Swap, *m.SwapFree}.isShort(c)
}

func tellWindowsCommit(c *crash.Crash, f *Finding) {
	m := c.Memory
	f.say("Windows had reached its commit limit, which is RAM and page file together.")
	const where = " (System Properties, Advanced, Performance, Virtual memory)"
	cure := "Enlarge the page file, or let Windows manage its size" + where + ", and see that its disk has room."
	if m.Swap != nil && m.Physical != nil && *m.Swap <= *m.Physical+64*mebibyte {
		f.say("Windows has no page file here, and had promised all of its RAM to programs.")
		cure = "Turn the page file on, and let Windows manage its size" + where + "."
	}
	tellRequest(c, f)
	if m.Swap == nil || m.SwapFree == nil {
		f.advise(cure)
		return
	}
	f.note("Of a commit limit of %s, %s was left. RAM that is free but promised does not count.",
		size(*m.Swap), size(*m.SwapFree))
	tellHolder(c, f, pool{*m.Swap, *m.SwapFree}, cure)
}

// ram returns RAM and swap together. The kernel's figures are of the whole machine, and count what it could free.
func ram(c *crash.Crash) (memory, swap pool, ok bool) {
	switch m := c.Memory; {
	case c.JVM.System() == "windows":
	case m.Total != nil && m.Available != nil:
		return pool{*m.Total, *m.Available}, pool{value(m.Swap), value(cmp.Or(m.KernelSwapFree, m.SwapFree))}, true
	case m.Physical != nil && m.PhysicalFree != nil && m.ContainerLimit == nil:
		return pool{*m.Physical, *m.PhysicalFree}, pool{value(m.Swap), value(m.SwapFree)}, true
	}
	return pool{}, pool{}, false
}

func hitRAM(c *crash.Crash) bool {
	memory, swap, ok := ram(c)
	return isExhausted(c) && ok && pool{memory.size, memory.free + swap.free}.isShort(c)
}

func tellRAM(c *crash.Crash, f *Finding) {
	memory, swap, _ := ram(c)
	f.say("The machine %shad too little memory left: %s of its %s of RAM.",
		surely(c.Memory.Available != nil), size(memory.free), size(memory.size))
	if request := c.Exhaustion.Bytes; memory.free > memory.size/4 && request > memory.free {
		f.say("The JVM asked for %s at once, and the machine had %s left of its %s of RAM.",
			size(request), size(memory.free), size(memory.size))
	}
	tellRequest(c, f)
	if swap.size == 0 {
		f.note("It has no swap.")
	} else {
		f.note("Of its %s of swap, %s was free.", size(swap.size), size(swap.free))
	}
	if limit, usage := c.Memory.ContainerLimit, c.Memory.ContainerUsage; limit != nil && usage != nil {
		f.note("The container was using %s of its %s, but the machine could not give it the rest.",
			size(*usage), size(*limit))
	}
	tellHolder(c, f, pool{memory.size + swap.size, memory.free + swap.free},
		"Give the machine more RAM or swap. Under Docker Desktop or WSL, the machine is their virtual one.")
}

func container(c *crash.Crash) pool {
	limit := value(c.Memory.ContainerLimit)
	return pool{limit, limit - min(limit, value(c.Memory.ContainerUsage))}
}

func hitContainer(c *crash.Crash) bool {
	return isExhausted(c) && c.Memory.ContainerLimit != nil && c.Memory.ContainerUsage != nil && container(c).isShort(c)
}

func tellContainer(c *crash.Crash, f *Finding) {
	p := container(c)
	f.say("The JVM likely outgrew its container, which had %s left of its limit of %s.", size(p.free), size(p.size))
	tellRequest(c, f)
	tellHolder(c, f, p, "Raise the container's memory limit.")
}

// hitOvercommit knows strict accounting by its effect. Without it, the kernel promises far more than its limit.
func hitOvercommit(c *crash.Crash) bool {
	limit, promised := value(c.Memory.CommitLimit), value(c.Memory.Committed)
	return isExhausted(c) && limit > 0 && promised <= limit && promised+c.Exhaustion.Bytes+limit/50 >= limit
}

func tellOvercommit(c *crash.Crash, f *Finding) {
	limit, promised := *c.Memory.CommitLimit, value(c.Memory.Committed)
	f.say("Linux likely refused to promise more memory, though RAM was free (vm.overcommit_memory=2).")
	tellRequest(c, f)
	f.note("It had promised %s, and its CommitLimit is %s.", size(promised), size(limit))
	tellHolder(c, f, pool{limit, limit - min(limit, promised)},
		"If `sysctl vm.overcommit_memory` says 2, set it to 0, raise vm.overcommit_ratio, or add swap.")
}

func hit32Bits(c *crash.Crash) bool {
	return isExhausted(c) && (c.JVM.Arch() == "x86" || c.JVM.Arch() == "arm")
}

func tell32Bits(c *crash.Crash, f *Finding) {
	f.say("This 32-bit JVM likely ran out of addresses: it has 2 to 4 GiB, whatever the machine has.")
	tellRequest(c, f)
	f.advise("Use a 64-bit JDK.")
	if limit := c.Heap.Max; limit >= 512*mebibyte {
		f.advise("Until then, lower the heap's limit from "+size(limit)+", to leave addresses for the rest.",
			"-Xmx"+optionSize(heapShare(limit)))
	}
}

func tellExhaustion(c *crash.Crash, f *Finding) {
	f.say("The JVM ran out of native memory: the operating system refused to give it more.")
	tellRequest(c, f)
	if m := c.Memory; m.Physical != nil && m.PhysicalFree != nil {
		f.note("By the time of the log, %s of %s of RAM was free and no limit shows as reached. "+
			"Another process may have held the memory for a moment.", size(*m.PhysicalFree), size(*m.Physical))
	} else {
		f.note("How much was available is not on record; a whole hs_err file has it.")
	}
	switch {
	case c.Exhaustion != nil && c.Exhaustion.Call == "mmap" && c.Exhaustion.Bytes >= 256*mebibyte:
		f.say("The system refused the JVM %s at once, likely for a heap that is too large for the machine.",
			size(c.Exhaustion.Bytes))
		f.advise("Start with a smaller heap, and keep -Xmx below the memory that is free.",
			"-Xms"+optionSize(c.Exhaustion.Bytes/4))
	case c.Heap.Max > 0:
		f.note("The heap's limit (-Xmx) is %s.", size(c.Heap.Max))
	}
	more := "memory or swap"
	if c.JVM.System() == "windows" {
		more = "memory or a larger page file"
	}
	f.advise("Give the machine more " + more +
		", run less beside the JVM, or lower -Xmx to leave room outside the heap.")
	f.adviseTracking(c)
}

func tellRequest(c *crash.Crash, f *Finding) {
	switch e := cmp.Or(c.Exhaustion, &crash.Exhaustion{}); {
	case e.Bytes > 0:
		f.note("The JVM asked for %s (%d bytes, by %s)%s.", size(e.Bytes), e.Bytes, e.Call,
			strings.TrimSuffix(": "+e.Purpose, ": "))
	case e.Purpose != "":
		f.note("%s.", e.Purpose)
	}
	if f.of.Method != "" {
		f.note("%s is not to blame, nor is the compiler: it only happened to ask last.", f.of.Method)
	}
	for _, t := range cmp.Or(c.Process, &crash.Process{}).Compilers {
		if t.Memory >= gibibyte {
			f.note("However, the compilation of %s held %s, far more than is usual. Excluding it may help: %s",
				t.Task.Method, size(t.Memory), plain.Shell(c.JVM.ExcludeOption(t.Task.Method)))
		}
	}
}

// tellHolder says who had the memory, and so whether to change this JVM or the machine, for which cure is the step.
func tellHolder(c *crash.Crash, f *Finding, p pool, cure string) {
	h, request := c.Heap, c.Exhaustion.Bytes
	held := cmp.Or(value(c.Memory.Held), h.Committed)
	if c.JVM.System() != "windows" {
		held = max(held, h.Used) // a part may be in swap
	}
	if ram := c.Memory.Physical; h.Max > 0 && ram != nil {
		f.note("The heap may grow to %s (-Xmx), against %s of RAM.", size(h.Max), size(*ram))
	}
	used := p.size - min(p.size, p.free)
	mostlyOthers := held < used/2
	crowded := mostlyOthers && used > p.size/2 && request < p.size/2
	switch {
	case c.Starting:
		f.note("The JVM was only starting, so other processes held the %s that was in use.", size(used))
	case c.Memory.Held != nil:
		f.note("This JVM held %s of the %s in use.", size(held), size(used))
	case held > 0:
		f.note("This JVM's heap held %s of the %s in use.", size(held), size(used))
	}

	if crowded && (held > 0 || c.Starting) {
		f.advise("Other processes held most of the memory. Find the largest, and stop them or run fewer at once.",
			largestProcesses(c)...)
	}
	const least = 32 * mebibyte
	growsHeap := c.Exhaustion.Call == "mmap" && request >= least
	fits := h.Committed + heapShare(p.free)
	switch {
	case c.Starting && growsHeap && p.free/2 >= least && p.free/2 < request:
		options := "-Xms" + optionSize(p.free/2)
		if h.Max > p.size {
			options += " -Xmx" + optionSize(heapShare(p.size))
		}
		f.advise("Start with a heap that fits in what is free.", options)
	case c.Starting || held == 0:
	case !mostlyOthers && h.Committed > 0 && h.Committed < held/2:
		f.note("Only %s of that is the Java heap. The rest is native memory: threads, buffers or a library's own.",
			size(h.Committed))
		f.adviseTracking(c)
	case !mostlyOthers && !growsHeap:
		f.adviseSmallerHeap(c, heapShare(fits))
	case growsHeap:
		f.adviseSmallerHeap(c, fits)
	}
	f.advise(cure)
}

func largestProcesses(c *crash.Crash) []string {
	if c.JVM.System() != "linux" {
		return nil
	}
	return []string{"ps -eo rss,pid,comm --sort=-rss | head"}
}

func (f *Finding) adviseSmallerHeap(c *crash.Crash, limit uint64) {
	if ram := c.Memory.Physical; ram != nil {
		limit = min(limit, heapShare(*ram))
	}
	if limit < 64*mebibyte || c.Heap.Max != 0 && limit >= c.Heap.Max {
		return
	}
	options := []string{"-Xmx" + optionSize(limit)}
	if c.Heap.Initial > limit/4*3 { // a JVM does not start with the two the wrong way round
		options = append(options, "-Xms"+optionSize(limit/2))
	}
	f.advise("Hold the heap to what fits, so that the JVM collects garbage instead of growing. "+
		"If the program needs more, it will say so with an OutOfMemoryError.", strings.Join(options, " "))
}

func (f *Finding) adviseTracking(c *crash.Crash) {
	if !isBefore(c, 8) {
		f.advise("If the JVM's size grows over time, find out what takes the memory.",
			"-XX:NativeMemoryTracking=summary", "jcmd PID VM.native_memory summary")
	}
}
