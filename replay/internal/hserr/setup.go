package hserr

import (
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/replay/replay/replay/internal/crash"
	"github.com/replay/replay/replay/internal/java"
)

// maxListed bounds the flags, and the redefined classes, that are kept of a log.
const maxListed = 10_000

// A Setup is how the JVM of a log was configured. What the log does not tell is zero.
type Setup struct {
	Arguments []string // for the JVM, not the program
	Flags     []Flag   // those that were not at their defaults; a log has them from JDK 9 on
	ClassPath string   // as the JVM had it
	Program   string   // the main class, or the jar that holds it

	Build       crash.JVM // as the VM describes itself at the log's end
	Description string    // "mixed mode, sharing, tiered, compressed oops, g1 gc", before JDK 9 without commas
	Debug       bool
	CPU         string // a list apart by commas
	Collector   string // the flag that chooses it, such as UseG1GC
	HeapSize    uint64 // the most that it could grow to

	Redefined []string // the internal names of the last classes that an agent changed
}

// A Flag is a row of a log's table of flags.
type Flag struct {
	Name      string
	IsBool    bool
	Values    []string // one for each time that it was given, if it may be repeated
	Ergonomic bool     // the VM chose or adjusted the value
}

// ParseSetup reads all of a log, as [Parse] takes it, for how its JVM was configured.
func ParseSetup(r io.Reader) (*Setup, error) {
	records, err := read(r, &text{log: &log{}, keepsLines: true}, hasRecord)
	if err != nil {
		return nil, err
	}
	var p setupParser
	for _, line := range records[0].lines {
		if p.Build == (crash.JVM{}) { // the log's last line tells it
			p.line(line)
		}
	}
	return &p.Setup, nil
}

type setupParser struct {
	Setup
	inFlags, inHeap bool
	knowsHeapSize   bool
}

func (p *setupParser) line(line string) {
	if p.inFlags && p.flag(line) || p.inHeap && p.generation(line) {
		return
	}
	p.inFlags, p.inHeap = line == "[Global flags]", false
	label, value, _ := strings.Cut(line, ":")
	switch value = strings.TrimSpace(value); label {
	case "Java VM":
		_, details, _ := strings.Cut(value, " (")
		p.Description, p.Debug = strings.TrimSuffix(details, ")"), strings.Contains(details, "debug ")
	case "Command Line": // in the summary, for a log that is cut off before jvm_args
		p.Arguments = splitArguments(value, true)
	case "jvm_args":
		p.Arguments = splitArguments(value, false)
	case "java_command":
		p.Program, _, _ = strings.Cut(value, " ")
	case "java_class_path (initial)":
		p.ClassPath = strings.TrimSuffix(value, "<not set>")
	case "CPU":
		if strings.HasPrefix(value, "total") {
			p.CPU = value
		}
	case "vm_info":
		p.Build = crash.ParseVMInfo(value)
	case "Heap address":
		if size := parseSize(strings.TrimSuffix(between(value, "size: ", ","), "B")); size != nil {
			p.HeapSize, p.knowsHeapSize = *size, true
		}
	case "Heap":
		p.inHeap = p.Collector == ""
	case "Event":
		if name := between(value, "redefined class name=", ","); name != "" && len(p.Redefined) < maxListed {
			p.Redefined = append(p.Redefined, java.InternalName(name))
		}
	}
}

// splitArguments undoes the joining of arguments by spaces, which some of them hold. With a program after them, it
// ends at the first word that is no option.
func splitArguments(line string, withProgram bool) (arguments []string) {
	for word := range strings.FieldsSeq(line) {
		last := len(arguments) - 1
		switch {
		case word[0] == '-':
			arguments = append(arguments, word)
		case withProgram:
			return arguments
		case last >= 0:
			arguments[last] += " " + word
		}
	}
	return arguments
}

// flagRow matches "intx MaxInlineLevel = 9 {C2 product} {command line}", and the rows of a flag with several values,
// of which only the first has the type, and only the last the braces.
var flagRow = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(\w+) +)?(\w+) +([:+]?)= ?(.*?)(?: *\{[^{}]*\} *\{([^{}]*)\})?$`)
})

// flag reports whether the line belongs to the table.
func (p *setupParser) flag(line string) bool {
	row := flagRow().FindStringSubmatch(line)
	if row == nil || len(p.Flags) == maxListed {
		return false
	}
	cType, name, value, origin := row[1], row[2], row[4], row[5]
	if row[3] != "+" || p.Flags == nil {
		p.Flags = append(p.Flags, Flag{Name: name, IsBool: cType == "bool"})
	}
	flag := &p.Flags[len(p.Flags)-1]
	flag.Values, flag.Ergonomic = append(flag.Values, value), strings.Contains(origin, "ergonomic")
	return true
}

// generation reads " PSYoungGen total 18944K, used 655K [0x…, 0x…, 0x…)", whose range is all that was reserved. It
// reports whether the line belongs to the description of the heap.
func (p *setupParser) generation(line string) bool {
	for _, g := range [...]struct{ name, collector string }{
		{"PSYoungGen", "UseParallelGC"}, {"ParOldGen", ""}, {"PSOldGen", ""},
		{"def new generation", "UseSerialGC"}, {"DefNew", "UseSerialGC"}, {"tenured generation", ""}, {"Tenured", ""},
		{"par new generation", "UseParNewGC"}, {"concurrent mark-sweep generation", "UseConcMarkSweepGC"},
		{"garbage-first heap", "UseG1GC"}, {"Shenandoah Heap", "UseShenandoahGC"}, {"ZHeap", "UseZGC"},
	} {
		if !strings.HasPrefix(line, g.name) {
			continue
		}
		if g.collector != "" {
			p.Collector = g.collector
		}
		bounds := strings.Split(between(line, "[", ")"), ", ")
		low, lowErr := strconv.ParseUint(bounds[0], 0, 64)
		high, highErr := strconv.ParseUint(bounds[len(bounds)-1], 0, 64)
		if !p.knowsHeapSize && lowErr == nil && highErr == nil && high > low {
			p.HeapSize += high - low
		}
		return true
	}
	return slices.Contains(strings.Fields(line), "space")
}
