package classes

import (
	"fmt"
	"strings"

	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/engine/vetting"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/hotspot/rebuild"
	"github.com/replay/replay/replay/internal/java/classfile"
)

// linkSites makes the replaying JVM link the compiled code's call sites, since it compiles an
// unlinked one as a trap. Naming any hidden class by way of the site does that.
func (f *fitting) linkSites() {
	if !f.file.Dialect.Paths {
		return
	}
	var lines []replay.Line
	usable := func(class hotspot.Class) bool { return f.sourceOf(class) != nowhere }
	for _, method := range f.parsed {
		f.attempt(func() {
			for site := range method.CallSites() {
				if class, ok := f.paths.Through(site, usable); ok {
					lines = append(lines, &replay.InstanceKlass{Class: class})
				}
			}
		})
	}
	f.prepend(lines...)
}

// nameHidden gives each hidden class a path or, failing that, a stand-in in the jar.
func (f *fitting) nameHidden() {
	if f.file.Dialect.Paths {
		for _, state := range f.states {
			f.attempt(func() { f.searchHost(f.vm.ClassOf(state.Class)) })
		}
		if err := f.paths.Name(f.result); err != nil {
			layout.Fail(err)
		}
		// A class of method handle code brings into being the classes that it refers to by name.
		var first []replay.Line
		for _, state := range f.states {
			if state.Class.Path != nil && hasPrefix(state.Class.Name, "java/lang/invoke/") {
				first = append(first, &replay.InstanceKlass{Class: state.Class})
			}
		}
		f.prepend(first...)
		if f.incomplete() {
			return // a class without a path may have one in the part that is lost
		}
	}
	for _, line := range f.file.Lines {
		replay.EachClass(line, func(ref *replay.Class) {
			class := f.vm.ClassOf(*ref)
			// The mere value of a static field is not worth one.
			load, isLoad := line.(*replay.InstanceKlass)
			if f.sourceOf(class) != appHidden || f.paths.Of(class) != nil || !isLoad && !f.stated[class.Address] {
				return
			}
			if ref.Name, f.standIns[class.Address] = standInName(ref.Name), true; isLoad {
				load.Unnamed = false
			}
		})
	}
}

// searchHost looks for a path to a lambda in the class that made it, which saves searching every
// class. It reports whether the lambda has a path now.
func (f *fitting) searchHost(lambda hotspot.Class) bool {
	if !f.sourceOf(lambda).isHidden() || f.paths.Of(lambda) != nil {
		return f.paths.Of(lambda) != nil
	}
	name, _, _ := strings.Cut(lambda.Name(), "$$Lambda")
	if host, known := f.owners[name]; known {
		f.paths.SearchClass(host)
	} else {
		for _, class := range resolvedClasses(lambda, lambda.Pool().Tags()[1:]) {
			if class.Name() == name {
				f.paths.SearchClass(class)
			}
		}
	}
	return f.paths.Of(lambda) != nil
}

// acceptStart says whether the replaying JVM can, and may, link a site or resolve a constant.
func (f *fitting) acceptStart(start replay.Path) bool {
	host := f.vm.ClassOf(start.Host)
	if from := f.sourceOf(host); from != fromJar {
		return from == fromJDK && host.Unchanged() == nil
	}
	if f.vetter == nil || start.Method == "" {
		return true
	}
	site := fmt.Sprintf("@bci %s %s %s %d", start.Host.Name, start.Method, start.Signature, start.Index)
	if f.vetter.Vet(site) != nil {
		f.refused[site] = true
	}
	return !f.refused[site]
}

// hostCode is the vetter's view of a class that has been given its name.
func (s *Set) hostCode(name string) (vetting.Code, error) {
	if s.hosts[name] == nil {
		pool := s.owners[name].Pool()
		s.hosts[name] = liveCode{s.owners[name], rebuild.Pool(pool), rebuild.Bootstraps(pool)}
	}
	return s.hosts[name], nil
}

// liveCode is the [vetting.Code] of a class in the dead VM.
type liveCode struct {
	class      hotspot.Class
	pool       classfile.Pool
	bootstraps []classfile.Bootstrap
}

func (c liveCode) Pool() classfile.Pool              { return c.pool }
func (c liveCode) Bootstraps() []classfile.Bootstrap { return c.bootstraps }

func (c liveCode) CallAt(name, descriptor string, bci int) classfile.Index {
	for _, m := range c.class.Methods() {
		if m.Name() != name || m.Descriptor() != descriptor {
			continue
		}
		for site := range m.CallSites() {
			if site.BCI == bci {
				return classfile.Index(site.PoolIndex)
			}
		}
	}
	return 0
}
