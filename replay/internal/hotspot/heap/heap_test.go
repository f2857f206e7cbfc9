package heap

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"unicode/utf16"

	"github.com/replay/replay/core"
	"github.com/replay/replay/fixtures"
	"github.com/replay/replay/fixtures/jvm"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/hotspot"
)

// The VM's own writer mends each reference that it loads, so its replay file cannot show that stale ones are followed.
func TestObjectsThatZGCMoved(t *testing.T) {
	for name, c := range map[string]struct {
		version string
		options []string
	}{
		"tables in pages": {fixtures.JDK11, nil},
		"one table":       {fixtures.JDK17, nil},
		"X names":         {fixtures.JDK21, nil},
		"generations, 21": {fixtures.JDK21, []string{"-XX:+ZGenerational"}},
		"generations, 25": {fixtures.JDK25, nil},
	} {
		t.Run(name, func(t *testing.T) {
			jdk := fixtures.JDK(t, c.version)
			classes := fixtures.Compile(t, jdk, os.DirFS("testdata"), "Moved.java")
			crash := fixtures.Crash(t, jdk, jvm.Trap{}, slices.Concat(
				[]string{"-XX:+UnlockExperimentalVMOptions", "-XX:+UseZGC", "-Xmx96m", "-XX:-ZProactive"}, c.options,
				[]string{"-cp", classes, "Moved"})...)
			image, err := core.Open(t.Context(), crash.Core, core.Options{})
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = image.Close() }()
			vm, err := hotspot.Open(image, nil)
			if err == nil {
				err = layout.Try(func() { checkKept(t, vm) })
			}
			if err != nil {
				t.Fatal(err)
			}
		})
	}
}

func checkKept(t *testing.T, vm *hotspot.VM) {
	h, class := Of(vm), vm.ClassesNamed("Moved")[0]
	kept := h.Mirror(class).Reference(class.Fields()[0].Offset)
	moved := 0
	for i := range kept.Length() {
		want := fmt.Sprint([]string{"parcel ", "小包 "}[i%2], i)
		if got := string(utf16.Decode(kept.Element(i).AsString().Units())); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
		// Under any colouring, the low bits of the address are in the reference, shifted by 0 or by 13 to 16.
		const low = 1<<27 - 1
		stored, now := uint64(vm.Pointer(kept.elements().Add(int64(8*i)))), uint64(kept.Element(i).Address)
		if !slices.ContainsFunc([]int{0, 13, 14, 15, 16},
			func(shift int) bool { return stored>>shift&low == now&low }) {
			moved++
		}
	}
	if moved == 0 {
		t.Error("no reference was stale")
	}
}
