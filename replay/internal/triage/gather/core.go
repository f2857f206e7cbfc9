package gather

import (
	"debug/elf"
	"errors"
	"fmt"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/crash"
	"github.com/replay/replay/replay/internal/diagnose"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/hotspot/postmortem"
	"github.com/replay/replay/replay/internal/hotspot/profiles"
	"github.com/replay/replay/replay/internal/profile"
	"github.com/replay/replay/replay/internal/triage"
)

// maxProfiles is how many methods of a compilation are shown with their profiles.
const maxProfiles = 200

// Examine returns the whole verdict on a JVM, with or without the profiles of its compilation.
func Examine(vm *hotspot.VM, withProfiles bool) *triage.Verdict {
	death := postmortem.Examine(vm)
	v := judge(death.Crash)
	if v.NamesSuspects {
		death.KeepSuspects(diagnose.Suspects(death.Crash))
	}
	death.Attempt("the inline tree", func() {
		v.Inlining = death.CrashedCode()
		if v.Inlining == nil {
			v.Inlining = inlineTree(death.InlinedSoFar())
		}
	})
	if withProfiles {
		death.Attempt("the profiles", func() { readProfiles(v, vm, death) })
	}
	return v
}

func judge(c *crash.Crash) *triage.Verdict {
	return &triage.Verdict{Crash: c, Diagnosis: diagnose.Of(c)}
}

// readProfiles reads the blamed method and what it inlined: as the compiler saw them if it was still
// at work, and otherwise as they are now.
func readProfiles(v *triage.Verdict, vm *hotspot.VM, death *postmortem.Death) {
	if death.BlamedPC != 0 {
		for _, m := range death.CrashedMethods(maxProfiles) {
			v.Profiles = append(v.Profiles, must(profiles.OfMethod(m)))
		}
	} else if v.Method != "" && v.Cause != diagnose.OutOfMemory {
		keepProfiles(v, must(profiles.List(vm, postmortem.Subject(vm), profile.Options{})))
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		layout.Fail(err)
	}
	return value
}

// OfImage is [Run] for one image that is already open.
func OfImage(name string, image *core.Image, opts Options) *triage.Result {
	in := &triage.Input{Path: name, Kind: triage.Core}
	if in.Verdict, in.Err = (&reader{Options: opts}).examineImage(image); in.Err == nil {
		in.Verdict.Files = map[triage.Kind]string{in.Kind: in.Place()}
	}
	return triage.Sort([]*triage.Input{in})
}

// examineImage is Examine for a core whose VM may be unreadable.
func (r *reader) examineImage(image *core.Image) (*triage.Verdict, error) {
	vm, err := hotspot.Open(image, r.Layout)
	if err == nil {
		return Examine(vm, r.Profiles), nil
	}
	if errors.Is(err, hotspot.ErrNotHotSpot) {
		return nil, fmt.Errorf("%w%s", err, otherRuntimes(image))
	}
	death := postmortem.WithoutVM(image, err)
	if death.Signal == "" {
		return nil, err
	}
	return judge(death.Crash), nil
}

// otherRuntimes points to the commands for the VMs that run on an image's processor.
func otherRuntimes(image *core.Image) string {
	switch {
	case image.PointerSize == 4 && image.Machine == elf.EM_MIPS:
		return ".\nIf that is a Dart VM, use `replay counters`; if it is Android's Dalvik, use `replay traces`"
	case image.Machine == elf.EM_ARM:
		return ".\nIf that is Android's Dalvik, use `replay traces`"
	}
	return ""
}
