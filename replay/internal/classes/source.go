package classes

import (
	"io/fs"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/hotspot/ci"
)

// source is where the replaying JVM can get a class.
type source uint8

const (
	nowhere   source = iota
	fromJDK          // by name
	fromJar          // by name
	species          // by name, but only once the JDK has made it for a method handle
	jdkHidden        // by a path
	appHidden        // by a path, or else from the jar under another name
)

func (s source) isApplication() bool { return s == fromJar || s == appHidden }
func (s source) isHidden() bool      { return s == jdkHidden || s == appHidden }

// sourceOf decides where a class comes from, and gives it its name if that is still free.
func (s *Set) sourceOf(class hotspot.Class) source {
	from, known := s.sources[class.Address]
	if !known {
		s.sources[class.Address] = nowhere // which also ends a cycle of supertypes
		s.attempt(func() { from = s.findSource(class) })
		s.sources[class.Address] = from
	}
	return from
}

func (s *Set) findSource(class hotspot.Class) source {
	if class.IsArray() {
		if element := class.Element(); !element.IsNull() {
			if from := s.sourceOf(element); from == fromJDK || from == fromJar {
				return from
			}
			return nowhere
		}
		return fromJDK
	}
	name, hidden := class.Name(), class.IsHidden()
	if _, taken := s.owners[name]; taken || hidden && !replay.IsHiddenName(name) || !replay.Spellable(name) {
		return nowhere
	}
	from := fromJar
	switch inJDK := s.jdk.covers(class, name); {
	case s.jdk.ownArchive && isForm(name):
		return nowhere
	case inJDK && hidden:
		from = jdkHidden
	case inJDK && strings.HasPrefix(name, "java/lang/invoke/BoundMethodHandle$Species_"):
		from = species
	case inJDK && s.jdk.isShipped(class):
		from = fromJDK
	case inJDK, hasPrefix(name, "java/", "jdk/internal/", "sun/reflect/", "META-INF/"), entryName(name) == "":
		return nowhere
	case slices.ContainsFunc(supertypes(class), func(super hotspot.Class) bool { return s.sourceOf(super) == nowhere }):
		return nowhere
	case hidden:
		from = appHidden
	}
	s.owners[name] = class
	return from
}

// entryName returns a class's name as a jar spells it, or "" if unpacking that would be unsafe
// on some system. A VM that does not verify accepts any name, ../../x included.
func entryName(name string) string {
	entry := string(utf16.Decode(replay.DecodeUTF16(name)))
	if !fs.ValidPath(entry) || strings.ContainsFunc(entry, func(r rune) bool { return r < ' ' || strings.ContainsRune(`.\:`+"\uFFFD", r) }) {
		return ""
	}
	return entry
}

// standInName is the name of a hidden class in the jar, which must not look hidden.
func standInName(name string) string {
	at := strings.LastIndex(name, "+0x")
	return name[:at] + "_" + name[at+1:]
}

func hasPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// jdkRule tells the JDK's classes from the application's.
type jdkRule struct {
	modules     bool // the VM has them, and the dump has their table
	sourceFiles bool // the JDK's classes were not stripped of their source files' names
	// The application has its own archive of shared classes. That comes with its own edition of the
	// JDK's method handle code, which is unlike any that the replaying JVM has.
	ownArchive bool
}

func newJDKRule(vm *hotspot.VM) (rule jdkRule, err error) {
	err = layout.Try(func() {
		rule.sourceFiles = hasSourceFile(vm.ObjectClass())
		vm.CheckModules()
		rule.modules = vm.HasModules()
		for _, name := range [...]string{"SharedArchiveFile", "AOTCache"} {
			flag, known := vm.LookupFlag(name)
			rule.ownArchive = rule.ownArchive || known && flag.Origin() != hotspot.Default && vm.SharesClasses()
		}
	})
	if layout.IsAbsent(err) || ci.IsLost(err) {
		return rule, nil
	}
	return rule, err
}

// covers reports whether the class is in one of the JDK's packages, to which no jar can add.
func (r jdkRule) covers(class hotspot.Class, name string) bool {
	if r.modules {
		module := class.Module()
		return hasPrefix(module, "java.", "jdk.") && !hasPrefix(module, "jdk.proxy", "jdk.MHProxy", "jdk.translet")
	}
	// A class appended to the boot class path has the boot loader too, but a name of its own.
	return (class.VM.HasModules() || class.IsHidden() || class.Loader() == class.VM.ObjectClass().Loader()) &&
		hasPrefix(name, "java/", "javax/", "jdk/", "sun/", "com/sun/", "com/oracle/", "org/ietf/", "org/jcp/", "org/omg/", "org/w3c/", "org/xml/")
}

// isShipped reports whether a class in the JDK's packages came from a class file. Proxies,
// reflection's accessors and what agents inject name no source file.
func (r jdkRule) isShipped(class hotspot.Class) bool {
	if r.sourceFiles {
		return hasSourceFile(class)
	}
	return !strings.Contains(class.Name(), "/$Proxy") && !strings.Contains(class.Name(), "reflect/Generated")
}

func hasSourceFile(class hotspot.Class) bool { return class.FileField("_source_file_name_index") != 0 }

// optionalModule returns the module of a JDK class if a JVM resolves it only on request.
func (r jdkRule) optionalModule(class hotspot.Class) string {
	if r.modules {
		module := class.Module()
		if hasPrefix(module, "jdk.incubator.", "jdk.internal.vm.", "jdk.graal.", "jdk.hotspot.agent", "jdk.jcmd", "jdk.aot",
			"jdk.pack", "jdk.rmic", "jdk.scripting.nashorn.shell") {
			return module
		}
	}
	return ""
}
