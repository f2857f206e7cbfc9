package triage

import (
	"strings"

	"github.com/dustin/go-humanize"
)

// nativeExhaustion explains an allocation that the system refused.
func (v *Verdict) nativeExhaustion() {
	c := v.Crash
	v.decide(OutOfMemory, "The JVM ran out of native memory: the operating system refused to give it more.")
	switch e := c.Exhaustion; {
	case e.Bytes > 0:
		v.note("It asked for %s (%d bytes, by %s): %s.", humanize.IBytes(e.Bytes), e.Bytes, e.Call, e.Purpose)
	case e.Purpose != "":
		v.note("%s.", e.Purpose)
	}
	m, swap := c.Memory, "swap"
	if strings.HasPrefix(c.JVM.Platform, "windows") {
		swap = "commit limit (RAM and page file)"
	}
	var free []string
	if m.Physical != nil && m.PhysicalFree != nil {
		free = append(free, humanize.IBytes(*m.PhysicalFree)+" of "+humanize.IBytes(*m.Physical)+" RAM")
	}
	if m.Swap != nil && m.SwapFree != nil {
		free = append(free, humanize.IBytes(*m.SwapFree)+" of "+humanize.IBytes(*m.Swap)+" "+swap)
	}
	if len(free) > 0 {
		v.note("Available: %s.", strings.Join(free, ", "))
	} else {
		v.note("How much was available is not on record; a whole hs_err file has it.")
	}
	if m.ContainerLimit != nil && m.ContainerUsage != nil {
		v.note("Its container was using %s of %s.", humanize.IBytes(*m.ContainerUsage), humanize.IBytes(*m.ContainerLimit))
	}
	if m.AddressSpaceLimit != nil {
		v.note("Its address space was limited to %s (ulimit -v).", humanize.IBytes(*m.AddressSpaceLimit))
	}
	if strings.HasSuffix(c.JVM.Platform, "-x86") || strings.HasSuffix(c.JVM.Platform, "-arm") {
		v.note("This is a 32-bit JVM, which can use 2 to 4 GiB at most, whatever the machine has.")
	}
	if v.Method != "" {
		v.note("%s is not to blame, nor is the compiler: it only happened to ask last.", v.Method)
	}
}
