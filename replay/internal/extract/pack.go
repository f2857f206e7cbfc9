package extract

import (
	"errors"
	"io"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/hotspot/ci"
	"github.com/replay/replay/replay/internal/profile"
	"github.com/replay/replay/replay/internal/repro"
	"github.com/replay/replay/replay/internal/triage"
)

// maskedNote marks a packed core that holds filler in place of some strings.
const maskedNote = "masked strings"

// PackOptions say what a packed core keeps.
type PackOptions struct {
	Overlay     *layout.File
	KeepStrings bool // keep run-time strings, and all else that Options.Exact reads
}

// CompilerCrash reports whether the dump held a compiler's crash, and all of it could be read.
func (r *Result) CompilerCrash() bool {
	return len(r.Compilations) > 0 && r.Compilations[0].Crashed && !r.Case.Approximate && len(r.Case.Missing) == 0
}

// selectBytes does what each command does with a dump, and returns what extract
// makes of it. The image records what that reads, so no list of needed bytes
// has to be kept in step with the commands.
func selectBytes(image *core.Image, packing PackOptions) (*Result, error) {
	options := Options{Overlay: packing.Overlay, KeepStrings: packing.KeepStrings}
	vm, err := hotspot.Open(image, options.Overlay)
	if errors.Is(err, hotspot.ErrNotHotSpot) {
		result, err := extractMobile(image, options, err)
		if err != nil {
			return nil, err
		}
		return result, result.WriteMain(io.Discard) // counters are read as they are written
	}
	if err != nil {
		return nil, err
	}
	result, err := extractJVM(vm, options)
	switch {
	case errors.Is(err, ErrNothing):
		result = &Result{Case: &repro.Case{}}
	case ci.IsLost(err):
		result = &Result{Case: &repro.Case{Manifest: repro.Manifest{Missing: []string{"the compilations: " + err.Error()}}}}
	case err != nil:
		return nil, err
	}
	readTheRest(vm, options, result)
	if result.Case.MaskedStrings > 0 {
		image.SetNote(maskedNote, nil)
	}
	return result, nil
}

// readTheRest ignores failures, which the packed core then repeats.
func readTheRest(vm *hotspot.VM, options Options, extracted *Result) {
	verdict := triage.Examine(vm, true)
	if extracted.Case.UntrustedCode > 0 {
		options.TrustCode = true
		_, _ = extractJVM(vm, options)
	}
	if options.KeepStrings {
		_, _ = extractJVM(vm, Options{Overlay: options.Overlay, Exact: true})
	}
	// With no compilation to go by, profile would list the whole program, bytecode and all.
	if len(extracted.Compilations) > 0 {
		blamed := func() core.Address { return core.Address(verdict.Process.BlamedPC) }
		if listing, err := profile.FromVM(vm, profile.Options{BlamedPC: blamed}); err == nil {
			listing.Methods(func(*profile.Method) bool { return true })
		}
	}
}

// noteLostStrings keeps a packed core's filler from passing for the real text.
func (j *jvmJob) noteLostStrings() {
	if _, masked := j.vm.Image.Note(maskedNote); masked && (j.KeepStrings || j.Exact) {
		j.missing("the text of run-time strings, which is filler in this packed core; pack the whole core with --keep-strings")
	}
}
