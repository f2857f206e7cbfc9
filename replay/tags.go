package replay

import (
	"slices"

	"github.com/replay/replay/replay/internal/java/classfile"
)

// A JVM compares the tags of a ciInstanceKlass line with the class's only after it has put the class into the line's
// state. So under -XX:+ReplayIgnoreInitErrors the two kinds of line here do their work, and then give an error.

// PoolUnknown reports whether the line states no constants, because the replaying JVM's cannot be foretold.
func (s *ClassState) PoolUnknown() bool { return len(s.Tags) == 0 }

// OrderMayVary reports whether the pool ends in the constants of several overpasses: the methods that a JVM adds to
// a class for abstract ones that it inherits. It makes them in an order that changes from run to run.
//
// Each has a message, and then perhaps a name and a descriptor. A class file seldom ends that way.
func (s *ClassState) OrderMayVary() bool {
	const textsAfterLast, textsBetween = 2, 7 // the latter with those of the error's class and constructor
	texts, most := 0, textsAfterLast
	for i, tag := range slices.Backward(s.Tags) {
		switch classfile.Tag(tag) {
		case classfile.TagUtf8:
			texts++
		case classfile.TagString:
			if texts > most || i == 0 || classfile.Tag(s.Tags[i-1]) != classfile.TagUtf8 {
				return false
			}
			if most == textsBetween {
				return true
			}
			texts, most = 0, textsBetween
		case classfile.TagClass, classfile.TagUnresolvedClass, classfile.TagMethodref, classfile.TagNameAndType:
		default:
			return false
		}
	}
	return false
}
