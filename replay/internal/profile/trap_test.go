package profile_test

import (
	"testing"

	"github.com/replay/replay/replay/internal/profile"
	"github.com/replay/replay/replay/mdo"
)

func TestDivisionIsNoNullCheck(t *testing.T) {
	const nullCheck, bci = 1, 2
	for want, traps := range map[string][]uint8{
		"null_check": {1, 0}, "div0_check": {0, 1}, "null_check or div0_check": {1, 1},
	} {
		data := profile.Data{
			Cells: []uint64{nullCheck<<32 | bci<<16 | uint64(mdo.Bit)}, Shape: mdo.Shape{WordSize: 8},
			Reasons: []string{"null_check", "div0_check"}, Counters: mdo.Counters{Traps: traps},
		}
		if got := data.Decode(false).Records[0].Trap; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
