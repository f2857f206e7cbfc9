package ci_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/replay/replay/core"
	"github.com/replay/replay/fixtures"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/hotspot/ci"
)

// exact returns the VM's own file for the first compilation, or why it cannot be had whole.
func exact(image *core.Image, overlay string) ([]byte, error) {
	file, err := layout.Parse("moved.json", strings.NewReader(overlay))
	if err != nil {
		return nil, err
	}
	vm, err := hotspot.Open(image, file)
	if err != nil {
		return nil, err
	}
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

// A whole core is needed: in a packed one, a wrong offset mostly meets bytes that were not kept.
func TestAMovedFieldNeverGivesAWrongFile(t *testing.T) {
	crash, _ := fixtures.CrashTariff(t, fixtures.JDK25)
	want, err := os.ReadFile(crash.Replay)
	if err != nil {
		t.Fatal(err)
	}
	image, err := core.Open(t.Context(), crash.Core, core.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = image.Close() }()
	vm, err := hotspot.Open(image, nil)
	if err != nil {
		t.Fatal(err)
	}
	refused := 0
	for _, typ := range vm.Types() {
		for _, field := range typ.Fields {
			if field.Origin != layout.BuiltIn {
				continue
			}
			for _, by := range []int64{-8, -4, 4, 8, 16} {
				got, err := exact(image, fmt.Sprintf(`{"type": %q, "fields": [{"name": %q, "offset": %d}]}`, typ.Name, field.Name, field.Offset+by))
				if err != nil {
					refused++
				} else if !bytes.Equal(got, want) {
					t.Errorf("%s::%s, moved by %d, gives a wrong file and no error", typ.Name, field.Name, by)
				}
			}
		}
	}
	if refused == 0 {
		t.Error("no move was noticed")
	}
}
