package profile

import (
	"math/bits"

	"github.com/replay/replay/replay/mdo"
)

// EscapeOf spells out what escape analysis concluded, and is nil if that never ran.
func EscapeOf(e mdo.Escape) *Escape {
	if e.Flags&mdo.Estimated == 0 {
		return nil
	}
	return &Escape{
		Local: slots(e.Local), Stack: slots(e.Stack), Returned: slots(e.Returned),
		ReturnsLocal:     e.Flags&mdo.ReturnsLocal != 0,
		ReturnsAllocated: e.Flags&mdo.ReturnsAllocated != 0,
		AllocatedEscapes: e.Flags&mdo.AllocatedEscapes != 0,
		UnknownModified:  e.Flags&mdo.UnknownModified != 0,
	}
}

func slots(set uint64) []int {
	list := []int{}
	for ; set != 0; set &= set - 1 {
		list = append(list, bits.TrailingZeros64(set))
	}
	return list
}
