package ci

import (
	"slices"

	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay"
)

// A hole is a place in a file where lines could not be read.
type hole struct {
	before int // the index of the line after it
	part   layout.Part
}

// DropBrokenJoins is for a file that is to be written with the VM's faults, and must come before
// any other change to its lines. JDK 11 and 17 glue the next line onto each static string. Beside a
// gap that would make a line that the VM never wrote, so its pieces are left out.
func (r *Result) DropBrokenJoins() {
	if !r.File.Dialect.Faults.GluedStrings {
		return
	}
	lines, broken := r.File.Lines, map[replay.Line]bool{}
	isString := func(i int) bool {
		field, ok := lines[i].(*replay.StaticField)
		return ok && field.Value.Kind == replay.String
	}
	for _, h := range r.holes {
		for i := h.before - 1; i >= 0 && isString(i) && !broken[lines[i]]; i-- {
			broken[lines[i]] = true
		}
		mayEndInString := h.part == staticPart || h.part == classPart || h.part == objectPart
		for i := h.before; mayEndInString && i < len(lines) && !broken[lines[i]]; i++ {
			broken[lines[i]] = true
			mayEndInString = isString(i)
		}
	}
	r.File.Lines = slices.DeleteFunc(lines, func(line replay.Line) bool { return broken[line] })
}
