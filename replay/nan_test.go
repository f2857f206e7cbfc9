package replay_test

import (
	"strings"
	"testing"

	"github.com/replay/replay/replay"
)

func TestNaNKeepsItsBits(t *testing.T) {
	for spelling, bits := range map[string]int64{
		"D NaN": 0x7ff8 << 48, "D -NaN": -0x8 << 48, "D NaN(0x123)": 0x7ff8<<48 | 0x123,
		"F NaN": 0x7fc00000, "F -NaN(0x2460000000)": -0x400000 | 0x123,
	} {
		text := "staticfield A x " + spelling + "\n"
		document, err := replay.Read(strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		if field, ok := document.Lines[0].(*replay.StaticField); !ok || field.Value.Number != bits ||
			string(document.Bytes()) != text {
			t.Errorf("%s: read %+v, wrote %q", spelling, document.Lines[0], document.Bytes())
		}
	}
}
