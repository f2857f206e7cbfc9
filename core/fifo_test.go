//go:build unix

package core

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestMappedFIFOIsNotOpened(t *testing.T) {
	path := t.TempDir() + "/libtest.so"
	if err := unix.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	im := openBytes(t, testLibrary{format: little64}.dump(path, 0).bytes(), Options{})
	wantFault(t, im, libraryBase, 1, libraryBase, FileMissing)
}
