package fromjars

import (
	"slices"

	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/java"
	"github.com/replay/replay/replay/internal/java/classfile"
	"github.com/replay/replay/replay/internal/statics"
)

// fieldUses is what the compiled methods do with fields.
type fieldUses struct {
	named map[classfile.Reference]bool // by the class that declares each, and as the case spells them
	// otherJDKCode says that they include code of the JDK outside the boot loader's classes. That code is not at hand,
	// and a replay does not initialise such classes, so it counts as reading all their fields.
	otherJDKCode bool
}

// StaticFacts returns what a [statics.Screen] asks about each field of the set's file.
func (s *Set) StaticFacts() func(*replay.StaticField) statics.Facts {
	uses := &fieldUses{named: map[classfile.Reference]bool{}}
	for _, ref := range s.file.Parsed() {
		holder := s.u.of(ref.Class)
		uses.otherJDKCode = uses.otherJDKCode || holder.kind == inJDK && !holder.isBoot()
		if holder.file == nil {
			continue
		}
		for _, m := range holder.file.Methods {
			name, descriptor := holder.file.Pool.Text(m.Name), holder.file.Pool.Text(m.Descriptor)
			if java.Respell(name+descriptor) == java.Respell(ref.Name+ref.Signature) {
				uses.add(method{holder, name, descriptor})
			}
		}
	}
	return func(line *replay.StaticField) statics.Facts { return static{uses, s.u.of(line.Class), line} }
}

func (uses *fieldUses) add(m method) {
	for index := range classfile.FieldConstants(m.code()) {
		ref := m.holder.file.Pool.Reference(index)
		ancestors := m.holder.u.named(ref.Class).ancestors()
		declares := func(c *class) bool { return c.field(ref.Name, ref.Descriptor) != nil }
		if at := slices.IndexFunc(ancestors, declares); at >= 0 {
			ancestors = ancestors[at:][:1]
		}
		for _, declarer := range ancestors { // else it is one of the JDK's, which cannot be told apart
			uses.named[spelled(declarer.ref.Name, ref.Name, ref.Descriptor)] = true
		}
	}
}

func spelled(class, name, descriptor string) classfile.Reference {
	return classfile.Reference{
		Class: java.Respell(class), Name: java.Respell(name), Descriptor: java.Respell(descriptor),
	}
}

func (c *class) isBoot() bool { return c.InJDK() && java.PackageOf(c.ref.Name).Has(java.Boot) }

// static is the [statics.Facts] of one line.
type static struct {
	uses  *fieldUses
	owner *class
	line  *replay.StaticField
}

func (s static) IsJDKs() bool { return s.owner.isBoot() }

func (s static) IsRead() bool {
	return s.uses.named[spelled(s.owner.ref.Name, s.line.Name, s.line.Signature)] ||
		s.uses.otherJDKCode && s.owner.kind == inJDK && !s.owner.isBoot()
}

func (s static) Literals() statics.Literals {
	literals, pool := statics.Literals{}, s.owner.Pool()
	for _, constant := range pool {
		if constant.Tag == classfile.TagString {
			literals.Add(pool.Text(constant.First))
		}
	}
	return literals
}
