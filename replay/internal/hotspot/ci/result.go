package ci

import (
	"errors"
	"fmt"

	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay"
)

// Result is a compilation as a replay file, in the VM's own dialect with all
// its faults. Hidden classes have no paths yet; see [Paths].
type Result struct {
	File *replay.File

	masked map[*replay.StaticField]bool
	parts  [partCount]tally
	gaps   []gap
}

// part is a kind of line, which a dump may hold some or none of.
type part int

const (
	settingsPart part = iota
	objectPart
	subclassPart
	classPart
	staticPart
	methodPart
	profilePart
	cellPart
	compilePart
	pathPart
	partCount
)

func (p part) describe() (what, cost string) {
	text := [partCount][2]string{
		settingsPart: {"the debugger settings", "the compiler may keep fewer local variables alive"},
		objectPart:   {"entries of the compiler's list of classes and methods", "the compiler will not know them"},
		subclassPart: {"lists of subclasses", "the compiler may take a call for monomorphic that was not"},
		classPart:    {"classes", "the compiler will treat them as not loaded"},
		staticPart:   {"static fields", "the compiler will see zero or null"},
		methodPart:   {"methods", "they will not be inlined"},
		profilePart:  {"profiles", "those methods will be compiled without them"},
		cellPart:     {"parts of a profile that the compiler was still copying", "the compiler will not meet the same damage"},
		compilePart:  {"the compile line with its inline tree", "the file will not repeat the same compilation"},
		pathPart:     {"the names of hidden classes", "the lines that need them are left out"},
	}[p]
	return text[0], text[1]
}

type tally struct {
	tried, failed, suspect int
	first, firstSuspect    error
}

// attempt runs a walk, and notes it as missing if it fails.
func (r *Result) attempt(p part, walk func()) bool {
	t := &r.parts[p]
	t.tried++
	err := layout.Try(walk)
	if _, unknown := errors.AsType[*layout.UnknownError](err); unknown {
		layout.Fail(err)
	}
	if err == nil {
		return true
	}
	r.gaps = append(r.gaps, gap{len(r.File.Lines), p})
	if t.failed++; t.first == nil {
		t.first = err
	}
	if suspectsLayout(err) {
		if t.suspect++; t.firstSuspect == nil {
			t.firstSuspect = err
		}
	}
	return false
}

// checkLayout tells a wrong offset, which spoils every line of a kind, from damage to a few objects.
func (r *Result) checkLayout() {
	for _, t := range r.parts {
		if t.suspect*10 > t.tried {
			layout.Fail(t.firstSuspect)
		}
	}
}

// Missing says, in a sentence each, what could not be read and what that costs.
func (r *Result) Missing() []string {
	var missing []string
	for p, t := range r.parts {
		if t.failed == 0 {
			continue
		}
		what, cost := part(p).describe()
		if t.tried > 1 {
			what = fmt.Sprintf("%d of %d %s", t.failed, t.tried, what)
		}
		missing = append(missing, fmt.Sprintf("%s could not be read, so %s: %v", what, cost, t.first))
	}
	return missing
}

// MaskedStrings counts the strings in the file that were replaced by filler.
func (r *Result) MaskedStrings() int {
	n := 0
	for _, line := range r.File.Lines {
		if field, ok := line.(*replay.StaticField); ok && r.masked[field] && field.Value.Kind == replay.String {
			n++
		}
	}
	return n
}
