package fromvm

import (
	"maps"
	"path"
	"slices"

	"github.com/replay/replay/replay/internal/classes"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/hotspot/rebuild"
	"github.com/replay/replay/replay/internal/java"
)

// Options returns what a JVM needs to load the set's classes from its class path. Call it after Files.
func (s *Set) Options() []string {
	wanted := map[string]bool{}
	for class, use := range s.Used() {
		s.Attempt(func() {
			for _, option := range s.optionsFor(class, use) {
				wanted[option] = true
			}
		})
	}
	s.Attempt(func() {
		// The JVM reports such a mismatch only once it has dealt with every tag that matters.
		if slices.ContainsFunc(s.checked, s.tagsMayVary) {
			wanted["-XX:+ReplayIgnoreInitErrors"] = true
		}
	})
	return slices.Sorted(maps.Keys(wanted))
}

// optionsFor returns what a class needs now that all of the application is on the class path.
func (s *Set) optionsFor(class classes.Class, use classes.Use) (options []string) {
	from := s.SourceOf(class)
	if from == classes.FromJDK {
		if module := s.u.optionalModule(Klass(class)); module != "" {
			return []string{"--add-modules=" + module}
		}
	}
	if !from.IsApplication() {
		return nil
	}
	// The VM keeps no stack maps for a class that it does not verify.
	verified := "BytecodeVerificationRemote"
	if isBoot(Klass(class)) {
		verified = "BytecodeVerificationLocal"
	}
	if use == classes.Linked && !s.vm.BoolFlag(verified) {
		options = append(options, "-XX:-BytecodeVerificationRemote")
	}
	if s.u.jdk.modules {
		options = append(options, s.exportsFor(class, use)...)
	}
	return options
}

// exportsFor opens to a class those of the JDK's private packages that it reaches.
func (s *Set) exportsFor(class classes.Class, use classes.Use) (options []string) {
	reached := classes.Supertypes(class)
	if use == classes.Linked {
		for _, resolved := range classes.ResolvedClasses(class, class.Tags()) {
			reached = append(reached, resolved.Element())
		}
	}
	for _, c := range reached {
		if s.SourceOf(c) == classes.FromJDK && !Klass(c).IsExported() {
			exported := Klass(c).Module() + "/" + java.ClassName(path.Dir(c.Name()))
			options = append(options, "--add-exports="+exported+"=ALL-UNNAMED")
		}
	}
	return options
}

// tagsMayVary tells a class that the replaying JVM may give other tags than the dead one did. The
// shared archive fixes them for the boot loader's classes.
func (s *Set) tagsMayVary(k hotspot.Class) bool {
	archived := s.sourceOf(k) == classes.FromJDK && isBoot(k) && s.vm.SharesClasses()
	return !archived && rebuild.TagsMayVary(k)
}
