package replay

import (
	"slices"

	"github.com/replay/replay/replay/internal/java/classfile"
)

// A ClassPath knows the classes with which a file is to be replayed.
type ClassPath interface {
	// Lacks says why a JVM cannot load a class, as a clause that follows its name, or returns "".
	Lacks(Class) string
	// Differs says what a line states that is not true of those classes, or returns "". It then also returns the line
	// without that, or nil if nothing is left.
	Differs(Line) (why string, fitted Line)
	// Resolves returns the class that a constant of another one names. It has no name if that is not known.
	Resolves(holder Class, index int) Class
}

// Against returns the same document, but one that is also checked and repaired against a class path.
func (d *Document) Against(classes ClassPath) *Document {
	against := *d
	against.classes = classes
	return &against
}

// againstClasses notes what a line says that the class path belies.
func (c *checker) againstClasses(line Line) {
	if c.doc.classes == nil || c.faults[c.index].has(Unloadable) || c.faults[c.index].has(MissingClass) {
		return
	}
	if why, fitted := c.doc.classes.Differs(line); why != "" {
		repair := "leave out what does not fit"
		if fitted == line {
			repair = ""
		}
		c.note(DifferentClass, repair, "%s, so it is not the class that the compiler saw", excerpt(why))
	} else if state, ok := line.(*ClassState); ok {
		if lacking := c.lackingConstants(state); lacking != nil {
			class := c.doc.classes.Resolves(state.Class, lacking[0]+1)
			c.note(MissingClass, "leave the constant unresolved", "%s had resolved %s, which %s",
				excerpt(state.Class.String()), excerpt(class.String()), c.doc.classes.Lacks(class))
		}
	}
}

// lackingConstants returns the places of the tags that make a JVM resolve a class that it cannot load.
func (c *checker) lackingConstants(state *ClassState) (places []int) {
	for i, tag := range state.Tags {
		if classfile.Tag(tag) != classfile.TagClass {
			continue
		}
		if class := c.doc.classes.Resolves(state.Class, i+1); class.Name != "" && c.doc.classes.Lacks(class) != "" {
			places = append(places, i)
		}
	}
	return places
}

// fitToClasses returns the line without what the class path belies, or nil.
func (c *checker) fitToClasses(line Line) Line {
	if c.doc.classes == nil {
		return line
	}
	if why, fitted := c.doc.classes.Differs(line); why != "" {
		return fitted
	}
	state, ok := line.(*ClassState)
	if !ok {
		return line
	}
	fitted := *state
	fitted.Tags = slices.Clone(state.Tags)
	for _, i := range c.lackingConstants(state) {
		fitted.Tags[i] = byte(classfile.TagUnresolvedClass)
	}
	return &fitted
}
