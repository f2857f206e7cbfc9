package hotspot

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"

	"github.com/replay/replay/core"
)

//go:embed flags.txt
var knownFlags string

// LackingFlags returns the flags that shape a compilation in this VM's release, and that its table does not have.
// A walk over the table cannot tell one that was renamed from one that never was.
func (vm *VM) LackingFlags() (lacking []string) {
	present := make(map[string]bool, len(vm.Flags()))
	for _, flag := range vm.Flags() {
		present[flag.Name] = true
	}
	expected := false
	for line := range strings.Lines(knownFlags) {
		if heading, ok := strings.CutPrefix(line, "["); ok {
			expected = covers(strings.TrimRight(heading, "]\r\n"), vm.Image.Arch, vm.Version.Major())
		} else if expected {
			absent := slices.DeleteFunc(strings.Fields(line), func(name string) bool { return present[name] })
			lacking = append(lacking, absent...)
		}
	}
	return lacking
}

// covers reads a heading such as "amd64 8-21" or "both 17-".
func covers(heading string, arch core.Arch, major int) bool {
	processor, releases, _ := strings.Cut(heading, " ")
	from, to, _ := strings.Cut(releases, "-")
	first, _ := strconv.Atoi(from)
	last, err := strconv.Atoi(to)
	return (processor == string(arch) || processor == "both" && (arch == core.AMD64 || arch == core.ARM64)) &&
		major >= first && (err != nil || major <= last)
}
