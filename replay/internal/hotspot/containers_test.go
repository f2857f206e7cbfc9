package hotspot

import (
	"math"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/replay/replay/layout"
)

func TestVarintsReadWhatWasWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		bias := rapid.Uint32Range(0, 1).Draw(t, "bias")
		want := rapid.SliceOf(rapid.Uint32Range(0, math.MaxUint32)).Draw(t, "numbers")
		var data []byte
		for _, n := range want {
			// The low six bits go in a byte from 192 up, and the rest follows, less one step.
			for i := 0; n+bias >= 192 || n+bias < n; i++ {
				if i == 4 {
					break
				}
				n -= 192 - bias
				data, n = append(data, byte(192+n%64)), n/64
			}
			data = append(data, byte(n+bias))
		}
		stream := Varints{data, bias}
		for _, n := range want {
			if got := stream.Next(); got != n {
				t.Fatalf("got %d, want %d", got, n)
			}
		}
		if layout.Try(func() { stream.Next() }) == nil {
			t.Fatal("a number was read past the end")
		}
	})
}

func TestLocatorStaysInTheJDK(t *testing.T) {
	home := filepath.FromSlash("/opt/jdk")
	places := Locator(home)("/gone/jre/lib/amd64/server/libjvm.so")
	if want := filepath.Join(home, "jre/lib/amd64/server/libjvm.so"); !slices.Contains(places, want) {
		t.Errorf("%v lacks %s", places, want)
	}
	for _, place := range Locator(home)("/a/../../../etc/libjvm.so") {
		if inside, _ := filepath.Rel(home, place); !filepath.IsLocal(inside) {
			t.Errorf("%s is outside the JDK", place)
		}
	}
}
