package ci

import (
	"errors"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
)

// IsAbsent reports whether an error is for memory that the process had and the dump lacks.
func IsAbsent(err error) bool {
	fault, ok := errors.AsType[*core.Fault](err)
	return ok && fault.Reason != core.Unmapped
}

// through runs a walk that starts at a field, and blames the field if the walk
// leads nowhere: a wrong offset seldom gives a pointer that can be followed.
func through(o layout.Object, field string, walk func()) {
	err := layout.Try(walk)
	if err == nil {
		return
	}
	_, unknown := errors.AsType[*layout.UnknownError](err)
	if IsAbsent(err) || unknown || suspectsLayout(err) && o.Field(field).Origin == layout.FromVM {
		layout.Fail(err)
	}
	o.Reject(field, "what it leads to cannot be read (%v)", err)
}

// blame rejects one of two fields that disagree: the one whose offset is less certain.
func blame(a layout.Object, aField string, b layout.Object, bField, why string) {
	doubt := func(o layout.Object, field string) int {
		switch o.Field(field).Origin {
		case layout.FromVM:
			return 0
		case layout.BuiltIn:
			return 1
		default:
			return 2
		}
	}
	if doubt(b, bField) > doubt(a, aField) {
		a, aField = b, bField
	}
	a.Reject(aField, "%s", why)
}

// suspectsLayout reports whether an error is the failed self-check of an offset that the VM did not give.
func suspectsLayout(err error) bool {
	check, ok := errors.AsType[*layout.CheckError](err)
	return ok && check.Origin != layout.FromVM
}

// IsLost reports whether an error is for memory that the dump itself lost, which no option can bring back.
func IsLost(err error) bool {
	fault, ok := errors.AsType[*core.Fault](err)
	return ok && (fault.Reason == core.CutShort || fault.Reason == core.LeftOut)
}
