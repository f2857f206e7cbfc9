package core

import (
	"errors"
	"runtime"
	"runtime/debug"
)

// ErrShrunk is the error of [Guard].
var ErrShrunk = errors.New("the dump, or a file that it maps, became shorter or unreadable while it was open; " +
	"copy it to a place where nothing rotates or overwrites it, and try again")

// Guard runs work, and returns [ErrShrunk] if that touched a view of a file that has lost the bytes since
// it was opened. Outside Guard such an access kills the process. It does not reach across goroutines.
func Guard(work func()) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		// Only a fault in a mapping has an address: a nil dereference stays a panic.
		type mappingFault interface {
			runtime.Error
			Addr() uintptr
		}
		switch r := recover().(type) {
		case nil:
		case mappingFault:
			err = ErrShrunk
		default:
			panic(r)
		}
	}()
	work()
	return nil
}
