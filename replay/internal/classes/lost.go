package classes

import (
	"slices"

	"github.com/replay/replay/replay"
)

// Fitting rewrites lines by what it finds, or does not find, elsewhere in the dump. Once a read
// has failed, not finding proves nothing. So a line that would be rewritten for that reason is
// left out instead, and every line that is left is one that the whole dump would give.

// incomplete reports whether a read has failed so far.
func (f *fitting) incomplete() bool { return f.failures > 0 || len(f.result.Missing()) > 0 }

// mayBeLost reports whether a class that seems unloadable may only be unreadable.
func (f *fitting) mayBeLost(ref replay.Class) bool {
	if f.sourceOf(f.vm.ClassOf(ref)) == nowhere {
		return f.failures > 0
	}
	return f.file.Dialect.Paths && f.incomplete()
}

// dropDoubtful leaves out the lines that name such a class.
func (f *fitting) dropDoubtful(unloadable func(replay.Class) bool) {
	f.file.Lines = slices.DeleteFunc(f.file.Lines, func(line replay.Line) (doubtful bool) {
		replay.EachClass(line, func(ref *replay.Class) { doubtful = doubtful || unloadable(*ref) && f.mayBeLost(*ref) })
		return doubtful
	})
}

func (f *fitting) dropLine(unwanted replay.Line) {
	f.file.Lines = slices.DeleteFunc(f.file.Lines, func(line replay.Line) bool { return line == unwanted })
}
