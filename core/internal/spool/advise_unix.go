//go:build unix

package spool

import "golang.org/x/sys/unix"

// adviseRandom turns off read-ahead, so that a cold cache reads only the pages used.
func adviseRandom(mapping []byte) {
	_ = unix.Madvise(mapping, unix.MADV_RANDOM) // only speed depends on it
}

// adviseNormal turns read-ahead back on.
func adviseNormal(mapping []byte) {
	_ = unix.Madvise(mapping, unix.MADV_NORMAL)
}
