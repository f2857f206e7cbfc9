package replay

import (
	"strings"

	"github.com/replay/replay/replay/internal/java"
)

// String returns the class's name as people write it, such as java.lang.String or int[], or its path if the name is
// not known.
func (c Class) String() string {
	if c.Name == "" && c.Path != nil {
		var w writer
		w.class(c)
		return java.Decode(strings.TrimSpace(string(w.text)))
	}
	return java.ClassName(c.Name)
}

// String returns the method as people write it: java.lang.String::length.
func (m Method) String() string { return m.Class.String() + "::" + java.Decode(m.Name) }

// IsHiddenName reports whether a name is that of a hidden class, or of an array
// of one. The VM makes such a name by adding "+" and an address.
func IsHiddenName(name string) bool { return java.IsHidden(name) }

// CutAddress splits the name of a hidden class at its address. It also takes the
// name of the class that stands in for one in a case, which has "_" for the "+".
func CutAddress(name string) (stem, address string, found bool) { return java.CutAddress(name) }

// EachClass calls visit for every class that a line names, the hosts of paths
// aside. It may change them.
func EachClass(line Line, visit func(*Class)) {
	switch l := line.(type) {
	case *InstanceKlass:
		visit(&l.Class)
	case *ClassState:
		visit(&l.Class)
	case *StaticField:
		visit(&l.Class)
		if l.Value.Class.Name != "" {
			visit(&l.Value.Class)
		}
	case *MethodState:
		visit(&l.Method.Class)
	case *MethodData:
		visit(&l.Method.Class)
		for i := range l.Classes {
			visit(&l.Classes[i].Class)
		}
		for i := range l.Methods {
			visit(&l.Methods[i].Method.Class)
		}
	case *Compile:
		visit(&l.Method.Class)
		for i := range l.Inline {
			visit(&l.Inline[i].Method.Class)
		}
	}
}

// EachMethod calls visit for every method that a line names, those in paths aside. It may change them.
func EachMethod(line Line, visit func(*Method)) {
	switch l := line.(type) {
	case *MethodState:
		visit(&l.Method)
	case *MethodData:
		visit(&l.Method)
		for i := range l.Methods {
			visit(&l.Methods[i].Method)
		}
	case *Compile:
		visit(&l.Method)
		for i := range l.Inline {
			visit(&l.Inline[i].Method)
		}
	}
}

// Rename passes every name and signature in the file through change.
func (f *File) Rename(change func(string) string) {
	for _, line := range f.Lines {
		renameIn(line, change)
	}
}

// Rename is [File.Rename] for a compile line alone.
func (c *Compile) Rename(change func(string) string) { renameIn(c, change) }

func renameIn(line Line, change func(string) string) {
	EachClass(line, func(c *Class) { *c = c.renamed(change) })
	EachMethod(line, func(m *Method) { m.Name, m.Signature = change(m.Name), change(m.Signature) })
	if field, ok := line.(*StaticField); ok {
		field.Name, field.Signature = change(field.Name), change(field.Signature)
	}
}

// renamed copies a path only if that changes, since lines share their paths.
func (c Class) renamed(change func(string) string) Class {
	c.Name = change(c.Name)
	if c.Path != nil {
		p := *c.Path
		p.Host, p.Method, p.Signature = p.Host.renamed(change), change(p.Method), change(p.Signature)
		if p != *c.Path {
			c.Path = &p
		}
	}
	return c
}
