package plain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns up to limit names that a person who typed something else may have meant, best first.
func Nearest(typed string, names []string, limit int) []string {
	type candidate struct {
		name     string
		distance int
	}
	typed = strings.ToLower(typed)
	tolerance := 2 + len(typed)/8
	var near []candidate
	for _, name := range names {
		lower := strings.ToLower(name)
		if strings.Contains(lower, typed) {
			near = append(near, candidate{name, min(len(lower)-len(typed), tolerance+1)})
		} else if max(len(lower)-len(typed), len(typed)-len(lower)) <= tolerance {
			if distance := levenshtein.ComputeDistance(typed, lower); distance <= tolerance {
				near = append(near, candidate{name, distance})
			}
		}
	}
	slices.SortFunc(near, func(a, b candidate) int {
		return cmp.Or(a.distance-b.distance, len(a.name)-len(b.name), strings.Compare(a.name, b.name))
	})
	var best []string
	for _, c := range slices.Compact(near) {
		if len(best) < limit {
			best = append(best, c.name)
		}
	}
	return best
}
