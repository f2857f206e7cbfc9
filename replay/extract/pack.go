package extract

import (
	"errors"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/ci"
	"github.com/replay/replay/replay/hotspot"
	"github.com/replay/replay/replay/repro"
	"github.com/replay/replay/replay/triage"
)

// maskedNote marks a packed core that holds filler in place of some strings.
const maskedNote = "masked strings"

// PackOptions say what a packed core keeps.
type PackOptions struct {
	Overlay     *layout.File
	KeepStrings bool // keep run-time strings, and all else that Options.Exact reads
}

// Selection describes the part of a dump that the commands need.
type Selection struct {
	*Result // what the packed core extracts to; without compilations if there are none
}

// CompilerCrash reports whether the dump held a compiler's crash, and all of it could be read.
func (s *Selection) CompilerCrash() bool {
	return len(s.Compilations) > 0 && s.Compilations[0].Crashed && !s.Case.Approximate && len(s.Case.Missing) == 0
}

// selectBytes does what each command does with a dump. The image records what
// that reads, so no list of needed bytes has to be kept in step with them.
func selectBytes(image *core.Image, options PackOptions) (*Selection, error) {
	plain := Options{Overlay: options.Overlay, KeepStrings: options.KeepStrings}
	result, err := Extract(image, plain)
	vm, noJVM := hotspot.Open(image, options.Overlay)
	switch {
	case err == nil:
	case noJVM == nil && errors.Is(err, ErrNothing):
		result = &Result{Case: &repro.Case{}}
	case noJVM == nil && ci.IsLost(err):
		result = &Result{Case: &repro.Case{Manifest: repro.Manifest{Missing: []string{"the compilations: " + err.Error()}}}}
	default:
		return nil, err
	}
	// From here on, a failure is one that the packed core should repeat.
	if noJVM == nil {
		triage.Examine(vm, true)
		trusting := plain
		trusting.TrustCode = true
		_, _ = extractJVM(vm, trusting)
		if options.KeepStrings {
			_, _ = extractJVM(vm, Options{Overlay: options.Overlay, Exact: true})
		}
	}
	if result.Case.MaskedStrings > 0 {
		image.SetNote(maskedNote, nil)
	}
	return &Selection{result}, nil
}

// noteLostStrings keeps a packed core's filler from passing for the real text.
func (j *jvmJob) noteLostStrings() {
	if _, masked := j.vm.Image.Note(maskedNote); masked && (j.KeepStrings || j.Exact) {
		j.missing("the text of run-time strings, which is filler in this packed core; pack the whole core with --keep-strings")
	}
}
