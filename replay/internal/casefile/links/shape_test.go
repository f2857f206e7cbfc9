package links

import (
	"testing"

	"github.com/replay/replay/replay/internal/java"
)

func TestConcatenationShape(t *testing.T) {
	operands := letters("I", "[[J", java.String, "Ljava/util/List;", "[Ljava/lang/String;", "C")
	if got := withTexts(operands, "n = \x01\x01\x02\x01, \x01\x01\x01."); got != "-IL-T-LLC-" {
		t.Errorf("shape = %q", got)
	}
}
