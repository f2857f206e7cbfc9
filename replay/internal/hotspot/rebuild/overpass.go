package rebuild

import (
	"cmp"
	"slices"

	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/java/classfile"
)

// An overpass is a method that the VM adds to a class that inherits an abstract or conflicting
// method beside default ones. It throws an error, and its constants go at the end of the pool.
// The replaying VM adds both again, so both must be left out or the pool's length would differ.

// addition is a constant that an overpass needs, by its meaning.
type addition struct {
	tag  classfile.Tag
	text string
}

// overpasses are those of one class.
type overpasses struct {
	groups [][]addition // what each needs, in the order that the VM made them
	reuse  bool         // this VM adds no constant that the class has already
}

// IsOverpass reports whether the VM has added the method to its class.
func IsOverpass(m hotspot.Method) bool { return m.Const().Uint("_flags")&isOverpass != 0 }

func additionAt(pool classfile.Pool, i classfile.Index) addition {
	switch c := pool.At(i); c.Tag {
	case classfile.TagClass, classfile.TagString:
		return addition{c.Tag, pool.Text(c.First)}
	case classfile.TagNameAndType:
		return addition{c.Tag, pool.Text(c.First) + pool.Text(c.Second)}
	case classfile.TagMethodref:
		return addition{c.Tag, pool.Reference(i).String()}
	default:
		return addition{c.Tag, c.Text}
	}
}

// overpassesOf reads the needs off each method's code: new, dup, ldc, invokespecial, athrow.
func overpassesOf(methods []hotspot.Method, pool classfile.Pool, u *hotspot.Unwriter) overpasses {
	type group struct {
		message classfile.Index
		needs   []addition
	}
	text := func(s string) addition { return addition{classfile.TagUtf8, s} }
	groups := make([]group, len(methods))
	for i, m := range methods {
		g := &groups[i]
		for in := range classfile.Instructions(u.Bytecode(m), nil) {
			switch index := in.PoolIndex(); pool.At(index).Tag {
			case classfile.TagString:
				g.message = index
				fallthrough
			case classfile.TagClass:
				g.needs = append(g.needs, text(additionAt(pool, index).text), additionAt(pool, index))
			case classfile.TagMethodref:
				init := pool.Reference(index)
				g.needs = append(g.needs, text(init.Name), text(init.Descriptor),
					additionAt(pool, pool[index].Second), additionAt(pool, index))
			default:
			}
		}
		g.needs = append(g.needs, text(m.Name()), text(m.Descriptor()))
	}
	slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(a.message, b.message) })

	o := overpasses{reuse: len(methods) > 0 && methods[0].VM.Is("hotspot::overpasses_reuse_constants")}
	for _, g := range groups {
		o.groups = append(o.groups, g.needs)
	}
	return o
}

// needs lists each constant once, in the order that the VM asks for them.
func (o overpasses) needs() []addition {
	asked := map[addition]bool{}
	return slices.DeleteFunc(slices.Concat(o.groups...), func(need addition) bool {
		again := asked[need]
		asked[need] = true
		return again
	})
}

// positions returns where a pool first has each constant that the VM would reuse.
func (o overpasses) positions(pool classfile.Pool) map[addition]int {
	first := map[addition]int{}
	for i := len(pool) - 1; i > 0 && o.reuse; i-- {
		first[additionAt(pool, classfile.Index(i))] = i
	}
	return first
}

// added returns what the VM adds to the first n constants of a pool.
func added(needs []addition, positions map[addition]int, n int) []addition {
	return slices.DeleteFunc(slices.Clone(needs), func(need addition) bool {
		return positions[need] != 0 && positions[need] < n
	})
}

// fileLength returns the pool's length before the additions. That is all of it for a redefined
// class, whose new constants follow them.
func (o overpasses) fileLength(pool classfile.Pool) int {
	needs, positions := o.needs(), o.positions(pool)
	for n := max(len(pool)-len(needs), 1); n < len(pool); n++ {
		// Compilers of the VM differ in the order of the two texts of <init>, so the rest go by tag.
		tail := added(needs, positions, n)
		if len(tail) == len(pool)-n && tail[0] == additionAt(pool, classfile.Index(n)) &&
			slices.EqualFunc(tail, pool[n:], func(a addition, c classfile.Constant) bool { return a.tag == c.Tag }) {
			return n
		}
	}
	return len(pool)
}

// ReloadedTags returns the tags, from index 1, that the class's pool has once a VM like this one
// has loaded it from a file with the given pool; nil stands for the file that [Class] makes.
// Classes are unresolved.
func ReloadedTags(c hotspot.Class, file classfile.Pool) []byte {
	o, live := overpassesIn(c)
	if file == nil {
		file = live
	}
	// A file that the VM made for an agent has the additions, but the class's own did not.
	file = file[:o.fileLength(file)]
	var tags []byte
	add := func(tag classfile.Tag) {
		if tag == classfile.TagClass {
			tag = classfile.TagUnresolvedClass
		}
		tags = append(tags, byte(tag))
	}
	for _, k := range file[1:] {
		add(k.Tag)
	}
	for _, a := range added(o.needs(), o.positions(file), len(file)) {
		add(a.tag)
	}
	return tags
}

// HasOverpasses reports whether the VM has added methods and constants to the class.
func HasOverpasses(c hotspot.Class) bool { return slices.ContainsFunc(c.Methods(), IsOverpass) }

func overpassesIn(c hotspot.Class) (overpasses, classfile.Pool) {
	pool := Pool(c.Pool())
	methods := slices.DeleteFunc(c.Methods(), func(m hotspot.Method) bool { return !IsOverpass(m) })
	return overpassesOf(methods, pool, c.Pool().Unwriter()), pool
}
