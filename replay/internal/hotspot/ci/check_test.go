package ci_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/replay/replay/core"
	"github.com/replay/replay/fixtures"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/crash"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/hotspot/ci"
	"github.com/replay/replay/replay/internal/hotspot/postmortem"
)

// exact returns the VM's own file for the first compilation, or why it cannot be had whole.
func exact(vm *hotspot.VM) ([]byte, error) {
	inFlight, err := ci.InFlight(vm)
	if err != nil || len(inFlight) == 0 {
		return nil, err
	}
	result, err := inFlight[0].Replay(ci.Options{KeepStrings: true})
	if err == nil {
		err = ci.NewPaths(vm).Name(result)
	}
	if err != nil {
		return nil, err
	}
	if missing := result.Missing(); len(missing) > 0 {
		return nil, errors.New(missing[0])
	}
	return result.File.Bytes(), nil
}

// death returns all that triage knows, or why it cannot be had whole.
func death(vm *hotspot.VM) ([]byte, error) {
	facts := postmortem.Examine(vm).Crash
	if missing := facts.Process.Missing; len(missing) > 0 {
		return nil, missing[0]
	}
	for i, c := range facts.Process.Compilers {
		if c.Task != nil && c.Memory == 0 {
			return nil, errors.New("the size of the arenas is left out")
		}
		// The word beside a time is another time, and the one beside the arena another arena: no check can tell.
		facts.Process.Compilers[i] = crash.CompilerThread{Name: c.Name, Task: c.Task}
	}
	return json.MarshalIndent(facts, "", " ")
}

// A whole core is needed: in a packed one, a wrong offset mostly meets bytes that were not kept.
func TestAMovedFieldNeverGivesAWrongAnswer(t *testing.T) {
	crashed, _ := fixtures.CrashTariff(t, fixtures.JDK25)
	image, err := core.Open(t.Context(), crashed.Core, core.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = image.Close() }()
	vm, err := hotspot.Open(image, nil)
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		read      func(*hotspot.VM) ([]byte, error)
		dependsOn int // at least so many built-in fields
	}{"the replay file": {exact, 45}, "the crash": {death, 18}} {
		want, err := c.read(vm)
		if err != nil {
			t.Fatal(err)
		}
		noticed := map[string]bool{}
		for field, overlay := range moves(vm) {
			moved, err := hotspot.Open(image, overlay)
			var got []byte
			if err == nil {
				got, err = c.read(moved)
			}
			if err != nil {
				noticed[field] = true
			} else if !bytes.Equal(got, want) {
				t.Errorf("moving %s changes %s without an error:\n%.400s", field, name, cmp.Diff(want, got))
			}
		}
		if len(noticed) < c.dependsOn {
			t.Errorf("%s is refused only for moves of %v", name, slices.Sorted(maps.Keys(noticed)))
		}
	}
}

// moves yields the name of each built-in field with layouts that put it a little elsewhere.
func moves(vm *hotspot.VM) iter.Seq2[string, *layout.File] {
	const format = `{"type": %q, "fields": [{"name": %q, "offset": %d}]}`
	return func(yield func(string, *layout.File) bool) {
		for _, typ := range vm.Types() {
			for _, field := range typ.Fields {
				if field.Origin != layout.BuiltIn {
					continue
				}
				for _, by := range []int64{-8, -4, 4, 8, 16} {
					text := fmt.Sprintf(format, typ.Name, field.Name, field.Offset+by)
					overlay, err := layout.Parse("moved.json", strings.NewReader(text))
					if err == nil && !yield(typ.Name+"::"+field.Name, overlay) { // an offset may have become negative
						return
					}
				}
			}
		}
	}
}
