package classfile

import (
	"iter"
	"strings"

	"github.com/replay/replay/replay/internal/java"
)

// ClassNames yields the classes that the class refers to, in constants and in descriptors. It
// gives an array's element, and may give a name more than once.
func (c *Class) ClassNames() iter.Seq[string] {
	return func(yield func(string) bool) {
		var descriptors []Index
		for _, k := range c.Pool {
			switch k.Tag {
			case TagClass:
				if name := c.Pool.Text(k.First); strings.HasPrefix(name, "[") {
					descriptors = append(descriptors, k.First)
				} else if !yield(name) {
					return
				}
			case TagMethodType:
				descriptors = append(descriptors, k.First)
			case TagNameAndType:
				descriptors = append(descriptors, k.Second)
			default:
			}
		}
		for _, m := range c.Methods {
			descriptors = append(descriptors, m.Descriptor)
		}
		for _, i := range descriptors {
			for name := range java.ClassesIn(c.Pool.Text(i)) {
				if !yield(name) {
					return
				}
			}
		}
	}
}
