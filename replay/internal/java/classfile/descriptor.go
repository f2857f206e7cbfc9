package classfile

import (
	"iter"
	"strings"
)

// ClassesIn yields the names of the classes in a field or method descriptor.
func ClassesIn(descriptor string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for {
			_, rest, found := strings.Cut(descriptor, "L")
			name, rest, ended := strings.Cut(rest, ";")
			if !found || !ended || !yield(name) {
				return
			}
			descriptor = rest
		}
	}
}
