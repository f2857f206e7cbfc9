package profile

import (
	"fmt"
	"slices"

	"github.com/replay/replay/replay/mdo"
)

// recordNotes points out what C2 bets on, and where it has lost a bet.
func recordNotes(tag mdo.Tag, r *Record) (notes []string) {
	switch {
	case tag == mdo.Branch && r.Taken != nil && *r.Taken == 0:
		notes = append(notes, "never taken")
	case tag == mdo.Branch && r.Taken != nil && *r.Taken == 1:
		notes = append(notes, "always taken")
	case len(r.Switch) > 0 && slices.Contains(r.Switch[:len(r.Switch)-1], 0):
		notes = append(notes, "some cases never taken")
	case tag != mdo.ReceiverTypes && (len(r.Types) > 2 || len(r.Types) == 2 && *r.TypesNotRecorded > 0):
		notes = append(notes, "megamorphic") // C2 inlines at most two receivers
	}
	if r.Recompiled {
		notes = append(notes, "trapped ("+r.Trap+") and recompiled")
	} else if r.Trap != "" {
		notes = append(notes, "trapped ("+r.Trap+")")
	}
	return notes
}

func methodNotes(m *Method) (notes []string) {
	for _, trap := range m.Traps {
		if trap.Count > 1 {
			notes = append(notes, "repeated traps: "+trap.Reason)
		}
	}
	if m.Decompiles > 1 {
		notes = append(notes, fmt.Sprintf("its compiled code was discarded %d times", m.Decompiles))
	}
	return notes
}
