package classes

import (
	"strings"

	"github.com/replay/replay/replay/internal/java/classfile"
)

// lookalikes pairs each character that HotSpot's parser cannot read in a name with one that looks like it.
func lookalikes() *strings.Replacer {
	return strings.NewReplacer(`"`, "\u201d", `\`, "\u2216", "\n", "\u240a", "\r", "\u240d")
}

// Respell returns a name or a descriptor as a case has it, in its replay files and in its jar.
func Respell(name string) string {
	if !strings.ContainsAny(name, "\"\\\n\r") {
		return name
	}
	return lookalikes().Replace(name)
}

// spell is [Respell], unless the set keeps the application's own names.
func (s *Set) spell(name string) string {
	if s.OwnNames {
		return name
	}
	return Respell(name)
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
