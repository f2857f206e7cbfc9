package classes

import (
	"github.com/replay/replay/replay/internal/java"
	"github.com/replay/replay/replay/internal/java/classfile"
)

// spell is [java.Respell], unless the set keeps the application's own names.
func (s *Set) spell(name string) string {
	if s.OwnNames {
		return name
	}
	return java.Respell(name)
}

// respell changes the names in a class file. No constant moves, so a literal that shares a name's text changes too.
func (s *Set) respell(class *classfile.Class) {
	change := func(indices ...classfile.Index) {
		for _, i := range indices {
			if class.Pool.At(i).Tag == classfile.TagUtf8 {
				class.Pool[i].Text = s.spell(class.Pool[i].Text)
			}
		}
	}
	for _, c := range class.Pool {
		if c.Tag == classfile.TagClass || c.Tag == classfile.TagNameAndType || c.Tag == classfile.TagMethodType {
			change(c.First, c.Second)
		}
	}
	for _, members := range [...][]classfile.Member{class.Fields, class.Methods} {
		for _, m := range members {
			change(m.Name, m.Descriptor)
		}
	}
}
