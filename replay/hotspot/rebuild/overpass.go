package rebuild

import (
	"github.com/replay/replay/replay/classfile"
	"github.com/replay/replay/replay/hotspot"
)

// An overpass is a method that the VM adds to a class that inherits an abstract or conflicting
// method beside default ones. It throws an error, and its constants go at the end of the pool.
// The replaying VM adds both again, so both must be left out or the pool's length would differ.

// additions are the constants that a class's overpasses use.
type additions struct {
	indices map[classfile.Index]bool
	texts   map[string]bool // the pool may hold a text twice, and the VM does not say which it meant
	// openers holds what can be the first addition: the error's name and its message.
	openers map[string]bool
}

func isOverpassMethod(m hotspot.Method) bool { return m.Const().Uint("_flags")&isOverpass != 0 }

func findAdditions(pool classfile.Pool, overpasses []hotspot.Method, u *unwriter) additions {
	a := additions{map[classfile.Index]bool{}, map[string]bool{}, map[string]bool{}}
	for _, m := range overpasses {
		a.texts[m.Name()], a.texts[m.Signature()] = true, true
		for in := range classfile.Instructions(u.bytecode(m), nil) {
			index := in.PoolIndex()
			a.indices[index] = true
			switch c := pool.At(index); c.Tag {
			case classfile.TagClass, classfile.TagString:
				a.texts[pool.Text(c.First)], a.openers[pool.Text(c.First)] = true, true
			case classfile.TagMethodref:
				name, descriptor := pool.NameAndType(c.Second)
				a.indices[c.Second], a.texts[name], a.texts[descriptor] = true, true, true
			default:
			}
		}
	}
	return a
}

// fileLength returns the pool's length before the additions. Some VMs reuse the constants that
// the class already had, so the additions are the longest tail that only overpasses use.
func (a additions) fileLength(pool classfile.Pool) int {
	length := len(pool)
	for i := len(pool) - 1; i > 0; i-- {
		c := pool[i]
		if c.Tag == classfile.TagUtf8 && !a.texts[c.Text] || c.Tag != classfile.TagUtf8 && !a.indices[classfile.Index(i)] {
			break
		}
		if a.openers[c.Text] || c.Tag == classfile.TagClass || c.Tag == classfile.TagString {
			length = i
		}
	}
	return length
}
