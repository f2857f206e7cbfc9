package ci

import (
	"fmt"

	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/statics"
)

// Result is a compilation as a replay file, in the VM's own dialect with all
// its faults. Hidden classes have no paths yet; see [Paths].
type Result struct {
	File *replay.File

	screen statics.Screen
	gaps   layout.Gaps
	holes  []hole
}

// The kinds of line, which a dump may hold some or none of.
const (
	settingsPart layout.Part = "the debugger settings"
	objectPart   layout.Part = "entries of the compiler's list of classes and methods"
	subclassPart layout.Part = "lists of subclasses"
	classPart    layout.Part = "classes"
	staticPart   layout.Part = "static fields"
	methodPart   layout.Part = "methods"
	codePart     layout.Part = "the bytecode of a compiled method"
	profilePart  layout.Part = "profiles"
	cellPart     layout.Part = "parts of a profile that the compiler was still copying"
	compilePart  layout.Part = "the compile line with its inline tree"
	pathPart     layout.Part = "the names of hidden classes"
)

// costs says what a replay suffers without each part.
var costs = [...]struct {
	part layout.Part
	cost string
}{
	{settingsPart, "the compiler may keep fewer local variables alive"},
	{objectPart, "the compiler will not know them"},
	{subclassPart, "the compiler may take a call for monomorphic that was not"},
	{classPart, "the compiler will treat them as not loaded"},
	{staticPart, "the compiler will see zero or null"},
	{methodPart, "they will not be inlined"},
	{codePart, "the compiler will see zero in the static numbers that it reads"},
	{profilePart, "those methods will be compiled without them"},
	{cellPart, "the compiler will not meet the same damage"},
	{compilePart, "the file will not repeat the same compilation"},
	{pathPart, "the lines that need them are left out"},
}

func newResult(dialect replay.Dialect, keepAll bool) *Result {
	return &Result{
		File:   &replay.File{Dialect: dialect},
		screen: statics.Screen{KeepAll: keepAll},
		gaps:   layout.Gaps{StopAtUnknown: true},
	}
}

// attempt runs a walk, and notes it as missing if it fails.
func (r *Result) attempt(part layout.Part, walk func()) bool {
	ok := r.gaps.Attempt(part, walk)
	if !ok {
		r.holes = append(r.holes, hole{before: len(r.File.Lines), part: part})
	}
	return ok
}

// absent returns why a part failed, if that was for memory that the dump lacks.
func (r *Result) absent(part layout.Part) error {
	if cause := r.gaps.Of(part).Cause; layout.IsAbsent(cause) {
		return cause
	}
	return nil
}

// checkOffsets fails if a wrong offset, and not damage to a few objects, is behind the gaps.
func (r *Result) checkOffsets() {
	if err := r.gaps.WrongOffset(); err != nil {
		layout.Fail(err)
	}
}

// A Loss is a gap in a replay file, with what it costs whoever replays that.
type Loss struct { //nolint:errname // it is first a value of a result
	layout.Gap
	Cost string
}

func (l Loss) Error() string {
	what := string(l.Part)
	if l.Tried > 1 {
		what = fmt.Sprintf("%d of %d %s", l.Failed, l.Tried, what)
	}
	return fmt.Sprintf("%s could not be read, so %s: %v", what, l.Cost, l.Cause)
}

// Losses returns what could not be read, in the order of a file's lines.
func (r *Result) Losses() []Loss {
	var losses []Loss
	for _, row := range costs {
		if gap := r.gaps.Of(row.part); gap.Cause != nil {
			losses = append(losses, Loss{Gap: gap, Cost: row.cost})
		}
	}
	return losses
}

// Missing words each of the [Result.Losses].
func (r *Result) Missing() []string {
	var missing []string
	for _, loss := range r.Losses() {
		missing = append(missing, loss.Error())
	}
	return missing
}

// Statics counts what the file shows and hides of its static fields.
func (r *Result) Statics() statics.Tally { return r.screen.Tally(r.File) }
