package extract_test

import (
	"bytes"
	"io"
	"os"
	"slices"
	"testing"

	"github.com/replay/replay/core"
	"github.com/replay/replay/fixtures"
	"github.com/replay/replay/replay/internal/extract"
)

// The core is from a CPU with all of AVX-512. Without its VBMI, that describes a Cascade Lake.
func TestVectorFlagsAreNotTypedForCascadeLake(t *testing.T) {
	packed, err := os.ReadFile(fixtures.Path(t, "stored/1/packed.zst"))
	if err != nil {
		t.Fatal(err)
	}
	dump, err := io.ReadAll(core.Decompress(t.Context(), bytes.NewReader(packed)))
	if err != nil {
		t.Fatal(err)
	}
	for feature, typed := range map[string]bool{"avx512_vbmi": true, "avx512_none": false} {
		edited := bytes.ReplaceAll(dump, []byte("avx512_vbmi"), []byte(feature))
		image, err := core.OpenStream(t.Context(), "core", bytes.NewReader(edited), core.Options{})
		if err != nil {
			t.Fatal(err)
		}
		result, err := extract.Extract(image, extract.Options{})
		if err != nil {
			t.Fatal(err)
		}
		options := result.Case.Options
		if slices.Contains(options, "-XX:UseAVX=3") != typed ||
			slices.Contains(options, "-XX:MaxVectorSize=64") != typed {
			t.Errorf("with %s: %q", feature, options)
		}
		_ = image.Close()
	}
}
