package classes

import (
	"maps"
	"slices"

	"github.com/replay/replay/replay/internal/java"
	"github.com/replay/replay/replay/internal/java/classfile"
)

// StandIn makes the jar hold a hidden class as an ordinary one, under the name that [java.StandInName] gives.
func (s *Set) StandIn(hidden Class) { s.standIns[hidden] = true }

// Files adds the classes that the verifier will ask for, and returns the class files that the case must hold, by
// their names in a jar.
func (s *Set) Files() map[string]*classfile.Class {
	built := map[Class]*classfile.Class{}
	build := func(class Class) *classfile.Class {
		if _, tried := built[class]; !tried {
			file, err := class.File()
			s.gaps.Note(gapPart, err)
			built[class] = file
		}
		return built[class]
	}
	s.useWhatVerifyingLoads(build)

	files := map[string]*classfile.Class{}
	for _, class := range s.used {
		if s.SourceOf(class) != FromJar && !s.standIns[class] || build(class) == nil {
			continue
		}
		file := build(class)
		s.respell(file)
		if s.standIns[class] {
			file.Pool[file.Pool[file.This].First].Text = java.StandInName(file.Name())
		}
		files[EntryName(file.Name())] = file
	}
	for class := range s.standIns {
		if built[class] != nil {
			openTo(built[class], files)
		}
	}
	return files
}

// useWhatVerifyingLoads adds the classes that the verifier may compare while it checks the linked
// ones. It can only ask for those that they name, and the original JVM's verifier asked for the same,
// so one that is not loaded is not needed.
func (s *Set) useWhatVerifyingLoads(build func(Class) *classfile.Class) {
	askers := map[string]Class{}
	for _, class := range slices.Clone(s.used) {
		if s.uses[class] != Linked || !s.SourceOf(class).IsApplication() || build(class) == nil {
			continue
		}
		for name := range build(class).ClassNames() {
			if owner := s.owners[name]; owner != nil {
				s.Attempt(func() { s.Use(owner, Loaded) })
			} else if askers[name] == nil && !java.PackageOf(name).Has(java.Reserved) {
				askers[name] = class
			}
		}
	}
	if len(askers) == 0 {
		return
	}
	s.Attempt(func() {
		found := s.Find(askers)
		for _, name := range slices.Sorted(maps.Keys(found)) {
			s.Use(found[name], Loaded)
		}
	})
}

// openTo lets a stand-in reach the private members that it could as a hidden member of their
// nest. To list it in that nest instead would lengthen the host's constant pool.
func openTo(standIn *classfile.Class, files map[string]*classfile.Class) {
	for i := range standIn.Pool {
		ref := standIn.Pool.Reference(classfile.Index(i))
		if owner := files[EntryName(ref.Class)]; owner != nil && owner != standIn {
			open(owner, owner.Fields, ref)
			open(owner, owner.Methods, ref)
		}
	}
}

func open(owner *classfile.Class, members []classfile.Member, ref classfile.Reference) {
	for i := range members {
		m := &members[i]
		named := owner.Pool.Text(m.Name) == ref.Name && owner.Pool.Text(m.Descriptor) == ref.Descriptor
		if !named || m.Access&classfile.Private == 0 {
			continue
		}
		m.Access &^= classfile.Private
		if owner.Access&classfile.Interface != 0 {
			m.Access |= classfile.Public
		}
	}
}
