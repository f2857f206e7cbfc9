package replay

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A compiler folds a NaN's bits, and one that x86 computes is negative. A JVM reads
// numbers with C's strtod, which takes a sign and a payload: -NaN(0x123).

const (
	signBit    = 1 << 63
	quietNaN   = 0x7ff8 << 48
	nanPayload = 1<<51 - 1
)

func spellNaN(bits uint64) string {
	text := "NaN"
	if bits&signBit != 0 {
		text = "-" + text
	}
	if bits&nanPayload != 0 {
		text += fmt.Sprintf("(%#x)", bits&nanPayload)
	}
	return text
}

// parseFloat is [strconv.ParseFloat], which also reads what spellNaN writes.
func parseFloat(text string) (float64, error) {
	rest, negative := strings.CutPrefix(text, "-")
	rest, isNaN := strings.CutPrefix(strings.ToLower(rest), "nan")
	if !isNaN {
		return strconv.ParseFloat(text, 64)
	}
	var bits uint64
	if rest != "" {
		if _, err := fmt.Sscanf(rest, "(0x%x)", &bits); err != nil {
			return 0, err
		}
	}
	bits = quietNaN | bits&nanPayload
	if negative {
		bits |= signBit
	}
	return math.Float64frombits(bits), nil
}
