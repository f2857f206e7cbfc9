//go:build unix

package core

import (
	"errors"
	"os"
	"testing"
)

func TestDumpThatShrinksWhileOpen(t *testing.T) {
	path := writeFile(t, t.TempDir()+"/dump", dumpOf(noise(1, 300<<10)))
	im := openPath(t, path, Options{})
	read := func() { must(im.Pointer(0x40000)) }
	if err := Guard(read); err != nil {
		t.Fatal(err)
	}
	must(0, os.Truncate(path, 0))
	if err := Guard(read); !errors.Is(err, ErrShrunk) {
		t.Errorf("got %v", err)
	}
}

func TestGuardHidesNoBug(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("a nil dereference was forgiven")
		}
	}()
	var im *Image
	_ = Guard(func() { im.PID++ })
}
