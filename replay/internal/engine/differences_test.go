package engine

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/replay/replay/replay/internal/casefile"
)

func equal(t testing.TB, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestDifferences(t *testing.T) {
	features := casefile.CPUFeatures("(2 cores per cpu, 1 threads per core) family 6, sse4.1, avx512f, hv")
	original := casefile.JVM{Version: "21.0.1", Major: 21, Arch: "amd64", CPUFeatures: features}
	equal(t, []string(nil), differences(original, original))
	here := original
	here.CPUFeatures = []string{"sse4.1", "sha"}
	equal(t, []string{
		"This CPU lacks features that the original had, so the compiler may work differently: avx512f.",
		"This CPU has features that the original lacked: sha.",
	}, differences(original, here))
	here.Arch = "aarch64"
	equal(t, []string{"This JVM compiles for aarch64, and the original for amd64."}, differences(original, here))
}
