package debuginfo

import (
	"debug/dwarf"
	"slices"

	"github.com/replay/replay/layout"
)

// The entries are walked by hand because dwarf.Type knows nothing of base classes and static fields.

// next returns the next entry, or nil at the end of the data.
func next(entries *dwarf.Reader) *dwarf.Entry {
	e, err := entries.Next()
	if err != nil {
		layout.Fail(err)
	}
	return e
}

func (r *reader) children(parent *dwarf.Entry) (all []*dwarf.Entry) {
	if !parent.Children {
		return nil
	}
	entries := r.data.Reader()
	entries.Seek(parent.Offset)
	next(entries)
	for e := next(entries); e != nil && e.Tag != 0; e = next(entries) {
		all = append(all, e)
		entries.SkipChildren()
	}
	return all
}

// typeOf returns an entry's type without typedefs and qualifiers. It is nil for void, and
// for a type that lies in a file which several libraries share.
func (r *reader) typeOf(e *dwarf.Entry) *dwarf.Entry {
	const longestChain = 64
	transparent := []dwarf.Tag{dwarf.TagTypedef, dwarf.TagConstType, dwarf.TagVolatileType, dwarf.TagAtomicType}
	entries := r.data.Reader()
	for range longestChain {
		at, ok := e.Val(dwarf.AttrType).(dwarf.Offset)
		if !ok {
			return nil
		}
		entries.Seek(at)
		if e = next(entries); e == nil || !slices.Contains(transparent, e.Tag) {
			return e
		}
	}
	return nil
}

func isRecord(e *dwarf.Entry) bool {
	return e.Tag == dwarf.TagClassType || e.Tag == dwarf.TagStructType || e.Tag == dwarf.TagUnionType
}

func isDefinition(e *dwarf.Entry) bool { return e.Val(dwarf.AttrDeclaration) == nil }

func nameOf(e *dwarf.Entry) string {
	if e == nil {
		return ""
	}
	name, _ := e.Val(dwarf.AttrName).(string)
	return name
}

func sizeOf(e *dwarf.Entry) int64 {
	size, _ := number(e, dwarf.AttrByteSize)
	return size
}

func number(e *dwarf.Entry, attribute dwarf.Attr) (int64, bool) {
	n, ok := e.Val(attribute).(int64)
	return n, ok
}
