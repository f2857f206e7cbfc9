package fromvm

import (
	"iter"
	"slices"

	"github.com/replay/replay/core"
	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/classes"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/hotspot/rebuild"
	"github.com/replay/replay/replay/internal/java/classfile"
)

// universe is the [classes.Universe] of a VM.
type universe struct {
	vm  *hotspot.VM
	jdk jdkRule
}

// class is the [classes.Class] of a VM. It holds nothing that it has read, so equal classes have equal values.
type class struct {
	*universe
	at core.Address
}

// method is the [classes.Method] of a VM.
type method struct {
	*universe
	at core.Address
}

func (u *universe) model(c hotspot.Class) classes.Class {
	if c.IsNull() {
		return nil
	}
	return class{u, c.Address}
}

// Klass is the reverse of [Set.Model].
func Klass(c classes.Class) hotspot.Class { return c.(class).klass() }

func methodsInVM(methods []classes.Method) []hotspot.Method {
	all := make([]hotspot.Method, len(methods))
	for i, m := range methods {
		all[i] = m.(method).inVM()
	}
	return all
}

func (u *universe) models(klasses []hotspot.Class) []classes.Class {
	return slices.Collect(u.modelsOf(slices.Values(klasses)))
}

func (u *universe) modelsOf(klasses iter.Seq[hotspot.Class]) iter.Seq[classes.Class] {
	return func(yield func(classes.Class) bool) {
		klasses(func(c hotspot.Class) bool { return yield(class{u, c.Address}) })
	}
}

func (u *universe) ClassOf(ref replay.Class) classes.Class { return u.model(u.vm.ClassOf(ref)) }

func (u *universe) MethodOf(ref replay.Method) classes.Method {
	return method{u, core.Address(ref.Address)}
}

func (u *universe) Find(askers map[string]classes.Class) map[string]classes.Class {
	names := make(map[string]bool, len(askers))
	for name := range askers {
		names[name] = true
	}
	found := map[string]classes.Class{}
	for name, named := range u.vm.FindClasses(names) {
		loader := Klass(askers[name]).Loader()
		nearest := slices.IndexFunc(named, func(c hotspot.Class) bool { return c.Loader() == loader })
		found[name] = u.model(named[max(nearest, 0)])
	}
	return found
}

func (m method) inVM() hotspot.Method  { return m.vm.MethodAt(m.at) }
func (m method) Holder() classes.Class { return class{m.universe, m.inVM().Holder().Address} }
func (m method) IsFinal() bool         { return m.inVM().Access()&classfile.Final != 0 }

func (c class) klass() hotspot.Class { return c.vm.ClassAt(c.at) }

func (c class) Name() string                          { return c.klass().Name() }
func (c class) Ref() replay.Class                     { return c.klass().Ref() }
func (c class) IsArray() bool                         { return c.klass().IsArray() }
func (c class) Element() classes.Class                { return c.model(c.klass().Element()) }
func (c class) HasAccess(flags classfile.Access) bool { return c.klass().HasAccess(flags) }
func (c class) IsLinked() bool                        { return c.klass().IsLinked() }

func (c class) Super() classes.Class                 { return c.model(c.klass().Super()) }
func (c class) Interfaces() []classes.Class          { return c.models(c.klass().Interfaces()) }
func (c class) AllInterfaces() []classes.Class       { return c.models(c.klass().AllInterfaces()) }
func (c class) Implements(iface classes.Class) bool  { return c.klass().Implements(Klass(iface)) }
func (c class) HasSubclasses() bool                  { return c.klass().Pointer("_subklass") != 0 }
func (c class) Subclasses() iter.Seq[classes.Class]  { return c.modelsOf(c.klass().Subclasses()) }
func (c class) Descendants() iter.Seq[classes.Class] { return c.modelsOf(c.klass().Descendants()) }

func (c class) Implementors() (int, iter.Seq[classes.Class]) {
	iface := c.klass()
	switch only := iface.Implementor(); {
	case only.IsNull():
		return 0, slices.Values([]classes.Class{})
	case only != iface:
		return 1, slices.Values([]classes.Class{c.model(only)})
	}
	// The VM keeps no list of them. Those of the JDK's interfaces are mostly among its own classes.
	searches := []iter.Seq[hotspot.Class]{c.vm.Classes()}
	if c.InJDK() {
		searches = slices.Insert(searches, 0, iface.LoadedBeside())
	}
	return 2, func(yield func(classes.Class) bool) {
		for _, search := range searches {
			for k := range search {
				topmost := k.Implements(iface) && !k.HasAccess(classfile.Interface) && !k.Super().Implements(iface)
				if topmost && !yield(c.model(k)) {
					return
				}
			}
		}
	}
}

func (c class) Virtuals() []classes.Virtual {
	virtuals := make([]classes.Virtual, c.klass().VtableLen())
	for slot := range virtuals {
		virtuals[slot].Slot = slot
		virtuals[slot].Method = c.Dispatch(virtuals[slot])
	}
	return virtuals
}

func (c class) Dispatch(v classes.Virtual) classes.Method {
	return method{c.universe, c.klass().Virtual(v.Slot).Address}
}

func (c class) File() (*classfile.Class, error) { return rebuild.Class(c.klass()) }
func (c class) Pool() classfile.Pool            { return rebuild.Pool(c.klass().Pool()) }
func (c class) Tags() []byte                    { return c.klass().Pool().Tags()[1:] }
func (c class) FreshTags() []byte               { return rebuild.ReloadedTags(c.klass(), nil) }
func (c class) Resolved(index int) classes.Class {
	return c.model(c.klass().Pool().ResolvedClass(index))
}
