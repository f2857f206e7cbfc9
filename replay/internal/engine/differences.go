package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/replay/replay/replay/internal/casefile"
)

// differences says how the replaying JVM differs from the one that crashed.
func differences(original, here casefile.JVM) (notes []string) {
	if original.Version != here.Version {
		notes = append(notes, fmt.Sprintf("This JVM is %s, and the original was %s. Another build may not have "+
			"the bug, or the same JDK classes; --java-home DIR chooses the JVM.", here.Version, original.Version))
	}
	if original.Arch != "" && original.Arch != here.Arch {
		return append(notes, fmt.Sprintf("This JVM compiles for %s, and the original for %s.",
			here.Arch, original.Arch))
	}
	// Releases name different features, so only lists of one release compare.
	if original.Major != here.Major || original.CPUFeatures == nil || here.CPUFeatures == nil {
		return notes
	}
	onlyIn := func(a, b []string) string {
		return strings.Join(slices.DeleteFunc(slices.Clone(a), func(feature string) bool {
			return slices.Contains(b, feature) || slices.Contains([]string{"hv", "ht", "tscinv", "tscinvbit"}, feature)
		}), ", ")
	}
	if lacks := onlyIn(original.CPUFeatures, here.CPUFeatures); lacks != "" {
		notes = append(notes, "This CPU lacks features that the original had, "+
			"so the compiler may work differently: "+lacks+".")
	}
	if adds := onlyIn(here.CPUFeatures, original.CPUFeatures); adds != "" {
		notes = append(notes, "This CPU has features that the original lacked: "+adds+".")
	}
	if original.IsCascadeLake() && slices.Contains(here.CPUFeatures, "avx512_vbmi") {
		notes = append(notes, "On the original's CPU, C2 makes narrower vectors; "+
			"-- -XX:MaxVectorSize=32 comes nearest.")
	}
	return notes
}
