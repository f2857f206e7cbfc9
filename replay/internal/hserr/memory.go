package hserr

import (
	"strconv"
	"strings"
)

// system takes the rest of the log, for how much memory there was.
func (p *parser) system(line []byte) {
	m := &p.Memory
	switch {
	case hasPrefix(line, "Memory:"): // 4k page, physical 4193224k(512360k free), swap 5241540k(4104k free)
		m.Physical, m.PhysicalFree = totalAndFree(string(line), "physical ", "(")
		m.Swap, m.SwapFree = totalAndFree(string(line), "swap ", "(")
	case hasPrefix(line, "TotalPageFile size"): // 19164M (AvailPageFile size 22M)
		m.Swap, m.SwapFree = totalAndFree(string(line), "size ", "AvailPageFile size ")
	case hasPrefix(line, "memory_limit_in_bytes:"), hasPrefix(line, "memory_limit:"):
		m.ContainerLimit = parseSize(between(string(line), ":", ""))
	case hasPrefix(line, "memory_usage_in_bytes:"), hasPrefix(line, "memory_usage:"):
		m.ContainerUsage = parseSize(between(string(line), ":", ""))
	case hasPrefix(line, "rlimit"):
		m.AddressSpaceLimit = parseSize(between(string(line), " AS ", "/,"))
	case hasPrefix(line, "vm_info:"):
		p.section = nil
	}
}

func totalAndFree(line, totalLabel, freeLabel string) (total, free *uint64) {
	_, text, _ := strings.Cut(line, totalLabel)
	size, _, _ := strings.Cut(text, "(")
	return parseSize(size), parseSize(between(text, freeLabel, " )"))
}

// parseSize reads a size with one of HotSpot's binary units, and returns nil for "unlimited" and the like.
func parseSize(text string) *uint64 {
	text = strings.TrimSpace(text)
	digits := strings.TrimRight(text, " kKMG")
	n, err := strconv.ParseUint(digits, 10, 64)
	if err != nil {
		return nil
	}
	if unit := strings.TrimSpace(text[len(digits):]); unit != "" {
		n <<= 10 * (1 + strings.Index("KMG", strings.ToUpper(unit)))
	}
	return &n
}
