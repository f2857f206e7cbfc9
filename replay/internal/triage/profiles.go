package triage

import (
	"slices"

	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/hotspot/codecache"
	"github.com/replay/replay/replay/internal/profile"
)

// maxProfiles is how many methods of a compilation are shown with their profiles.
const maxProfiles = 200

// profiles reads the blamed method and what it inlined: as the compiler saw them if it was still
// at work, and otherwise as they are now.
func (x *examiner) profiles(v *Verdict) {
	if x.process.BlamedPC != 0 {
		seen := map[hotspot.Method]bool{}
		for pending := []*codecache.Inlined{x.frames[0].Compiled.InlineTree()}; len(pending) > 0 && len(seen) < maxProfiles; pending = pending[1:] {
			if pending = append(pending, pending[0].Callees...); !seen[pending[0].Method] {
				seen[pending[0].Method] = true
				v.Profiles = append(v.Profiles, must(profile.OfMethod(pending[0].Method)))
			}
		}
	} else if v.Method != "" && v.Cause != OutOfMemory {
		v.keepProfiles(must(profile.FromVM(x.vm, profile.Options{})))
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		layout.Fail(err)
	}
	return value
}

// profilesOfFile adds a replay file's profiles, which come without bytecode.
func (v *Verdict) profilesOfFile(doc *replay.Document) {
	if listing, err := profile.FromFile(doc, profile.Options{}); err == nil { // a file need not have any
		v.keepProfiles(listing)
	}
}

// keepProfiles picks out the verdict's method and those in its inline tree, the outermost first.
func (v *Verdict) keepProfiles(listing *profile.Listing) {
	rank := map[string]int{v.Method: 0}
	for pending := []*Call{v.Inlining}; v.Inlining != nil && len(pending) > 0 && len(rank) < maxProfiles; pending = pending[1:] {
		pending = append(pending, pending[0].Callees...)
		if _, seen := rank[pending[0].Method]; !seen {
			rank[pending[0].Method] = len(rank)
		}
	}
	for m := range listing.Methods {
		if _, wanted := rank[m.Name]; wanted {
			v.Profiles = append(v.Profiles, m)
		}
	}
	slices.SortStableFunc(v.Profiles, func(a, b *profile.Method) int { return rank[a.Name] - rank[b.Name] })
}
