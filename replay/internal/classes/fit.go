package classes

import (
	"fmt"
	"slices"
	"strings"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/hotspot/ci"
	"github.com/replay/replay/replay/internal/hotspot/rebuild"
	"github.com/replay/replay/replay/internal/java/classfile"
)

// fitting is the work on one replay file.
type fitting struct {
	*Set
	result *ci.Result
	file   *replay.File
	paths  *ci.Paths

	states   []*replay.ClassState  // the classes that the compiler saw
	stated   map[core.Address]bool // the same, by address
	methods  []hotspot.Method      // the methods that it saw
	parsed   []hotspot.Method      // those whose code it may have compiled, the root first
	referred []hotspot.Class       // see referredTo
}

func newFitting(s *Set, result *ci.Result) *fitting {
	f := &fitting{Set: s, result: result, file: result.File, paths: ci.NewPaths(s.vm), stated: map[core.Address]bool{}}
	f.paths.Accept, f.paths.Fresh = f.acceptStart, true
	for _, line := range f.file.Lines {
		switch l := line.(type) {
		case *replay.ClassState:
			f.states, f.stated[core.Address(l.Class.Address)] = append(f.states, l), true
		case *replay.MethodState:
			f.methods = append(f.methods, s.vm.MethodOf(l.Method))
		}
	}
	compile := f.file.Compile()
	if compile == nil {
		return f
	}
	f.parsed = append(f.parsed, s.vm.MethodOf(compile.Method))
	if compile.Inline == nil {
		f.parsed = append(f.parsed, f.methods...)
	}
	for _, node := range compile.Inline {
		f.parsed = append(f.parsed, s.vm.MethodOf(node.Method))
	}
	seen := map[core.Address]bool{}
	f.parsed = slices.DeleteFunc(f.parsed, func(m hotspot.Method) bool {
		twice := seen[m.Address]
		seen[m.Address] = true
		return twice
	})
	return f
}

// claimNames settles which of two classes with one name the case holds: the one whose code was
// compiled, then the one that this code refers to, then the first that the compiler saw.
func (f *fitting) claimNames() {
	for _, m := range f.parsed {
		f.attempt(func() { f.sourceOf(m.Holder()) })
	}
	for _, class := range f.referredTo() {
		if f.stated[class.Address] {
			f.sourceOf(class)
		}
	}
	for _, state := range f.states {
		f.sourceOf(f.vm.ClassOf(state.Class))
	}
}

// referredTo returns the classes that the classes of the compiled code have resolved.
func (f *fitting) referredTo() []hotspot.Class {
	if f.referred != nil {
		return f.referred
	}
	done := map[core.Address]bool{}
	for _, m := range f.parsed {
		f.attempt(func() {
			if holder := m.Holder(); !done[holder.Address] {
				done[holder.Address] = true
				for _, class := range resolvedClasses(holder, holder.Pool().Tags()[1:]) {
					f.referred = append(f.referred, class)
				}
			}
		})
	}
	return f.referred
}

// prepend adds lines before the first that is about a class. The line of the compiled method's
// class stays first, since the JVM takes every other class's protection domain from it.
func (f *fitting) prepend(lines ...replay.Line) {
	at := slices.IndexFunc(f.file.Lines, func(line replay.Line) bool {
		switch line.(type) {
		case *replay.Version, *replay.JvmtiExport, *replay.Comment, *replay.InstanceKlass:
			return false
		}
		return true
	})
	if at >= 0 {
		f.file.Lines = slices.Insert(f.file.Lines, at, lines...)
	}
}

// dropUnloadable leaves out the classes that the replaying JVM cannot get.
func (f *fitting) dropUnloadable() {
	made := f.speciesMade()
	unloadable := func(ref replay.Class) bool {
		switch from := f.sourceOf(f.vm.ClassOf(ref)); {
		case from.isHidden():
			return ref.Path == nil && replay.IsHiddenName(ref.Name)
		case from == species:
			return !made[ref.Name]
		default:
			return from == nowhere
		}
	}
	if compile := f.file.Compile(); compile != nil {
		f.noteLostCalls(compile, unloadable)
	}
	f.dropDoubtful(unloadable)
	f.file.Drop(unloadable)
	for _, state := range f.states {
		settled := f.attempt(func() {
			f.settleTags(state)
			f.allowForAgents(state)
		})
		if !settled {
			f.dropLine(state)
		}
	}
}

func (f *fitting) noteLostCalls(compile *replay.Compile, unloadable func(replay.Class) bool) {
	const why = "no other JVM can load %v: it was generated, or another class of the case has its name"
	if class := compile.Method.Class; unloadable(class) {
		f.Notes = append(f.Notes, fmt.Sprintf("The compilation of %v will not load, because "+why+".", compile.Method, class))
		return
	}
	if at := slices.IndexFunc(compile.Inline, func(n replay.InlineNode) bool { return unloadable(n.Method.Class) }); at >= 0 {
		f.Notes = append(f.Notes, fmt.Sprintf("Part of the inline tree of %v is left out, because "+why+".", compile.Method, compile.Inline[at].Method.Class))
	}
}

// speciesMade returns the kinds of bound method handle that will exist when the lines that name
// them are read: those that the code of another loadable class of method handles refers to.
func (f *fitting) speciesMade() map[string]bool {
	made := map[string]bool{"java/lang/invoke/BoundMethodHandle$Species_L": true}
	if !slices.ContainsFunc(f.states, func(l *replay.ClassState) bool { return f.sourceOf(f.vm.ClassOf(l.Class)) == species }) {
		return made
	}
	for _, state := range f.states {
		class := f.vm.ClassOf(state.Class)
		// Only generated code can name one: that of a hidden class, or what the JDK's build put in a holder.
		generated := state.Class.Path != nil || strings.HasSuffix(state.Class.Name, "$Holder") && f.sourceOf(class) == fromJDK
		if generated && hasPrefix(state.Class.Name, "java/lang/invoke/") {
			f.attempt(func() {
				pool := rebuild.Pool(class.Pool())
				for i := range pool {
					made[pool.ClassName(classfile.Index(i))] = true
				}
			})
		}
	}
	return made
}

// settleTags keeps a line from asking for what will fail: a constant resolved to a class that is
// not there, or in an error state, which a fresh constant never is.
func (f *fitting) settleTags(state *replay.ClassState) {
	for i, tag := range state.Tags {
		if tag := classfile.Tag(tag); tag == classfile.TagClassInError {
			state.Tags[i] = byte(classfile.TagUnresolvedClass)
		} else if tag != classfile.TagUnresolvedClass {
			state.Tags[i] = byte(tag.Original())
		}
	}
	class := f.vm.ClassOf(state.Class)
	if !f.sourceOf(class).isApplication() {
		return
	}
	for i, resolved := range resolvedClasses(class, state.Tags) {
		if from := f.sourceOf(resolved); from == nowhere && f.failures > 0 {
			layout.Fail(f.firstFault)
		} else if from != fromJDK && from != fromJar && resolved != class {
			state.Tags[i] = byte(classfile.TagUnresolvedClass)
		}
	}
}
