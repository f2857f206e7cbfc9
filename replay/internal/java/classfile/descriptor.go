package classfile

import (
	"iter"

	"github.com/replay/replay/replay/internal/java"
)

// ClassesIn is [java.ClassesIn].
func ClassesIn(descriptor string) iter.Seq[string] { return java.ClassesIn(descriptor) }
