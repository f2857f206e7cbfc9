// Package classes decides which classes a case holds, and makes its replay files name only
// classes that another JVM can load: from its own JDK, from the case's jar, or by linking a call
// site again.
package classes

import (
	"fmt"
	"iter"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/engine/vetting"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/hotspot/ci"
	"github.com/replay/replay/replay/internal/java/classfile"
)

// Set is the classes of one case. The replaying JVM has one loader for all of them, so a name
// goes to the first class that asks for it.
type Set struct {
	Notes []string // what the files lose, a sentence each

	vm      *hotspot.VM
	vetter  *vetting.Vetter // nil if the application's code is trusted
	jdk     jdkRule
	sources map[core.Address]source
	owners  map[string]hotspot.Class // of the names given out
	hosts   map[string]vetting.Code  // as the vetter sees them
	refused map[string]bool          // the sites that it refused

	// What the replaying JVM will do with each class, and the classes in the order met.
	uses     map[core.Address]use
	used     []hotspot.Class
	checked  []hotspot.Class // those whose tags it compares with a line
	standIns map[core.Address]bool
	copies   map[string]handles // by name in the jar

	failures   int
	firstFault error
}

// use is how far the replaying JVM takes a class.
type use uint8

const (
	unused use = iota
	loaded     // which loads its supertypes
	linked     // which verifies it and its supertypes, and so loads more
)

// New returns an empty set. Unless trustCode is set, no file will name a class by a call site
// whose bootstrap method is the application's.
func New(vm *hotspot.VM, trustCode bool) (*Set, error) {
	s := &Set{
		vm: vm, sources: map[core.Address]source{}, owners: map[string]hotspot.Class{}, hosts: map[string]vetting.Code{},
		uses: map[core.Address]use{}, standIns: map[core.Address]bool{}, refused: map[string]bool{},
	}
	if !trustCode {
		s.vetter = &vetting.Vetter{Find: s.hostCode, Major: vm.Version.Major()}
	}
	var err error
	s.jdk, err = newJDKRule(vm)
	return s, err
}

// Fit makes a compilation's file load cleanly and decide as the compiler did, and adds the
// classes that it then needs. The file must not list subclasses, and have no paths yet.
func (s *Set) Fit(result *ci.Result) error {
	return layout.Try(func() {
		f := newFitting(s, result)
		f.claimNames()
		f.linkSites()
		f.addWitnesses()
		f.nameHidden()
		f.dropUnloadable()
		result.File.Mend()
		if s.copies == nil { // only the first file, the main one, has them
			s.copies = map[string]handles{}
			f.addHandleConstants()
		}
		f.addDormantLinks(f.addRehearsals())
		s.require(result.File)
	})
}

// Require adds the classes that a file names, as far as they can be supplied, and leaves it as it is.
func (s *Set) Require(file *replay.File) error {
	return layout.Try(func() {
		newFitting(s, &ci.Result{File: file}).claimNames()
		s.require(file)
	})
}

// Untrusted counts the call sites that were not used for want of trust in the application's code.
func (s *Set) Untrusted() int { return len(s.refused) }

// Missing says, in at most one sentence, what the dump lacked.
func (s *Set) Missing() []string {
	if s.failures == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%d reads of the classes failed, so the case may not load or may compile differently: %v", s.failures, s.firstFault)}
}

// attempt runs a walk whose failure costs only its own result.
func (s *Set) attempt(walk func()) bool {
	err := layout.Try(walk)
	if err != nil {
		s.fail(err)
	}
	return err == nil
}

func (s *Set) fail(err error) {
	if s.failures++; s.firstFault == nil {
		s.firstFault = err
	}
}

// require notes what each line makes the replaying JVM load and link.
func (s *Set) require(file *replay.File) {
	for _, line := range file.Lines {
		s.attempt(func() {
			replay.EachClass(line, func(ref *replay.Class) {
				if ref.Address == 0 { // a class that mending named
					return
				}
				if s.use(s.vm.ClassOf(*ref), loaded); ref.Path != nil {
					s.use(s.vm.ClassOf(*ref), linked)
					s.useHost(s.vm.ClassOf(ref.Path.Host))
				}
			})
			switch l := line.(type) {
			case *replay.ClassState:
				s.useState(l)
			case *replay.MethodData:
				s.use(s.vm.ClassOf(l.Method.Class), linked)
			}
		})
	}
}

func (s *Set) useState(line *replay.ClassState) {
	class := s.vm.ClassOf(line.Class)
	if s.checked = append(s.checked, class); line.Linked {
		s.use(class, linked)
	}
	if s.sourceOf(class).isApplication() {
		for _, resolved := range resolvedClasses(class, line.Tags) {
			s.use(resolved, loaded)
		}
	}
}

// useHost notes what linking a call site takes: resolving a method handle links the class of its target.
func (s *Set) useHost(host hotspot.Class) {
	s.use(host, linked)
	if !s.sourceOf(host).isApplication() {
		return
	}
	pool := host.Pool()
	for i, tag := range pool.Tags() {
		if classfile.Tag(tag) != classfile.TagMethodHandle {
			continue
		}
		_, member := pool.Halves(i)
		if owner, _ := pool.Halves(member); pool.Tag(owner) == classfile.TagClass {
			s.use(pool.ResolvedClass(owner), linked)
		}
	}
}

// use notes a class, or the element of an array class, with its supertypes.
func (s *Set) use(class hotspot.Class, how use) {
	if class = class.Element(); class.IsNull() || s.uses[class.Address] >= how || s.sourceOf(class) == nowhere {
		return
	}
	if s.uses[class.Address] == unused {
		s.used = append(s.used, class)
	}
	s.uses[class.Address] = how
	for _, super := range supertypes(class) {
		s.use(super, how)
	}
}

func supertypes(class hotspot.Class) []hotspot.Class {
	if super := class.Super(); !super.IsNull() {
		return append(class.Interfaces(), super)
	}
	return nil
}

// resolvedClasses yields the classes that the tags of a line, which start at index 1, make a JVM resolve.
func resolvedClasses(class hotspot.Class, tags []byte) iter.Seq2[int, hotspot.Class] {
	return func(yield func(int, hotspot.Class) bool) {
		pool := class.Pool()
		for i, tag := range tags {
			if classfile.Tag(tag) == classfile.TagClass && !yield(i, pool.ResolvedClass(i+1)) {
				return
			}
		}
	}
}
