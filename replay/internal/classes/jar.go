package classes

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/replay/replay/core"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/hotspot/rebuild"
	"github.com/replay/replay/replay/internal/java/classfile"
)

// Rebuild returns the class files that the set's replay files need, by their names in a jar, and
// the options that a JVM needs to load them from its class path.
func (s *Set) Rebuild() (files map[string]*classfile.Class, options []string) {
	built := map[core.Address]*classfile.Class{}
	build := func(class hotspot.Class) *classfile.Class {
		if _, tried := built[class.Address]; !tried {
			file, err := rebuild.Class(class)
			if built[class.Address] = file; err != nil {
				s.fail(err)
			}
		}
		return built[class.Address]
	}
	s.useWhatVerifyingLoads(build)

	files = map[string]*classfile.Class{}
	wanted := map[string]bool{}
	for _, class := range s.used {
		s.attempt(func() { s.addOptions(wanted, class) })
		if s.sourceOf(class) != fromJar && !s.standIns[class.Address] || build(class) == nil {
			continue
		}
		file := build(class)
		if s.standIns[class.Address] {
			file.Pool[file.Pool[file.This].First].Text = standInName(file.Name())
		}
		files[entryName(file.Name())] = file
	}
	s.attempt(func() {
		// The JVM reports such a mismatch only once it has dealt with every tag that matters.
		if slices.ContainsFunc(s.checked, s.tagsMayVary) {
			wanted["-XX:+ReplayIgnoreInitErrors"] = true
		}
	})
	for at := range s.standIns {
		if built[at] != nil {
			openTo(built[at], files)
		}
	}
	return files, slices.Sorted(maps.Keys(wanted))
}

// useWhatVerifyingLoads adds the classes that the verifier may compare while it checks the linked
// ones. It can only ask for those that they name, and the dead VM's verifier asked for the same,
// so one that is not loaded is not needed.
func (s *Set) useWhatVerifyingLoads(build func(hotspot.Class) *classfile.Class) {
	unknown, askedBy := map[string]bool{}, map[string]hotspot.Class{}
	for _, class := range slices.Clone(s.used) {
		if s.uses[class.Address] != linked || !s.sourceOf(class).isApplication() || build(class) == nil {
			continue
		}
		for name := range build(class).ClassNames() {
			if owner, known := s.owners[name]; known {
				s.attempt(func() { s.use(owner, loaded) })
			} else if !unknown[name] && !strings.HasPrefix(name, "java/") {
				unknown[name], askedBy[name] = true, class
			}
		}
	}
	if len(unknown) == 0 {
		return
	}
	s.attempt(func() {
		found := s.vm.FindClasses(unknown)
		for _, name := range slices.Sorted(maps.Keys(found)) {
			nearest := slices.IndexFunc(found[name], func(c hotspot.Class) bool { return c.Loader() == askedBy[name].Loader() })
			s.use(found[name][max(nearest, 0)], loaded)
		}
	})
}

// addOptions notes what a class needs now that all of the application is on the class path.
func (s *Set) addOptions(options map[string]bool, class hotspot.Class) {
	from := s.sourceOf(class)
	if from == fromJDK {
		if module := s.jdk.optionalModule(class); module != "" {
			options["--add-modules="+module] = true
		}
	}
	if !from.isApplication() {
		return
	}
	// The VM keeps no stack maps for a class that it does not verify.
	verified := "BytecodeVerificationRemote"
	if class.Loader() == s.vm.ObjectClass().Loader() {
		verified = "BytecodeVerificationLocal"
	}
	if s.uses[class.Address] == linked && !s.vm.BoolFlag(verified) {
		options["-XX:-BytecodeVerificationRemote"] = true
	}
	if !s.jdk.modules {
		return
	}
	reached := supertypes(class)
	if s.uses[class.Address] == linked {
		for _, resolved := range resolvedClasses(class, class.Pool().Tags()[1:]) {
			reached = append(reached, resolved.Element())
		}
	}
	for _, c := range reached {
		if !c.IsNull() && s.sourceOf(c) == fromJDK && !c.IsExported() {
			options["--add-exports="+c.Module()+"/"+strings.ReplaceAll(path.Dir(c.Name()), "/", ".")+"=ALL-UNNAMED"] = true
		}
	}
}

// tagsMayVary tells a class that the replaying JVM may give other tags than the dead one did. The
// shared archive fixes them for the boot loader's classes.
func (s *Set) tagsMayVary(class hotspot.Class) bool {
	archived := s.sourceOf(class) == fromJDK && class.Loader() == s.vm.ObjectClass().Loader() && s.vm.SharesClasses()
	return !archived && rebuild.TagsMayVary(class)
}

// openTo lets a stand-in reach the private members that it could as a hidden member of their
// nest. To list it in that nest instead would lengthen the host's constant pool.
func openTo(standIn *classfile.Class, files map[string]*classfile.Class) {
	for i := range standIn.Pool {
		ref := standIn.Pool.Reference(classfile.Index(i))
		owner := files[entryName(ref.Class)]
		if owner == nil || owner == standIn {
			continue
		}
		for _, members := range [][]classfile.Member{owner.Fields, owner.Methods} {
			for i := range members {
				m := &members[i]
				if m.Access&classfile.Private == 0 || owner.Pool.Text(m.Name) != ref.Name || owner.Pool.Text(m.Descriptor) != ref.Descriptor {
					continue
				}
				if m.Access &^= classfile.Private; owner.Access&classfile.Interface != 0 {
					m.Access |= classfile.Public
				}
			}
		}
	}
}
