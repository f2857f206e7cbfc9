package replay

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Check returns every reason that the file itself gives why a JVM would reject
// or misread it, by ascending line. It assumes the JVM's default of running the
// initializers of boot classes, and ignoring what the file says of their statics.
func (d *Document) Check(supplied Supplied) []Problem {
	return d.check(supplied).problems
}

type checker struct {
	doc      *Document
	supplied Supplied
	layout   ProfileLayout
	problems []Problem
	faults   []kindSet // of each of doc.Lines

	index   int            // of the line being checked
	pools   map[Class]int  // the line that first described each class
	methods map[Method]int // and each method's profile
}

func (d *Document) check(supplied Supplied) *checker {
	c := &checker{
		doc: d, supplied: supplied, layout: d.InferLayout(), problems: slices.Clone(d.Misspelled),
		faults: make([]kindSet, len(d.Lines)), pools: map[Class]int{}, methods: map[Method]int{},
	}
	if d.Newer() != nil {
		return c // none of the rules below is known to hold
	}
	checkClass := c.class
	for i, line := range d.Lines {
		c.index, c.faults[i] = i, d.sources[i].faults
		if !isSkipped(line) {
			EachClass(line, checkClass)
		}
		switch l := line.(type) {
		case *ClassState:
			c.classState(l)
		case *StaticField:
			c.staticField(l)
		case *MethodState:
			if l.Method.isIntrinsic() {
				c.note(Undeclared, repairDrop,
					`%s is made by the VM as needed, so a JVM stops with "Can't find method"`,
					excerpt(l.Method.String()))
			}
		case *MethodData:
			c.methodData(l)
		case *Compile:
			c.compile(l)
		}
		c.againstClasses(line)
	}
	if d.Compile() == nil {
		message := "there is no compile line, so a JVM has nothing to replay; " +
			"the VM writes that line last, and probably died first"
		c.problems = append(c.problems, Problem{Line: max(d.lastLine, 1), Kind: NoCompile, Message: message})
	}
	slices.SortStableFunc(c.problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	return c
}

// isSkipped reports whether a JVM passes over the line without loading the classes in it.
func isSkipped(line Line) bool {
	k, ok := line.(*InstanceKlass)
	return ok && k.Unnamed
}

func (c *checker) note(kind ProblemKind, repair, format string, args ...any) {
	c.faults[c.index] |= 1 << kind
	c.problems = append(c.problems, Problem{
		Line: c.doc.LineNumber(c.index), Kind: kind, Message: fmt.Sprintf(format, args...), Repair: repair,
	})
}

func (c *checker) unloadable(class Class) bool {
	_, why := c.whyUnloadable(class)
	return why != ""
}

func (c *checker) whyUnloadable(class Class) (ProblemKind, string) {
	why := c.layout.releases.WhyUnloadable(class, c.supplied)
	switch {
	case c.doc.classes == nil:
		return Unloadable, why
	case why == "":
		return MissingClass, c.doc.classes.Lacks(class)
	}
	return Unloadable, c.doc.classes.Lacks(class) // which may have even a class with a generated name
}

func (c *checker) class(class *Class) {
	kind, why := c.whyUnloadable(*class)
	if why == "" || c.faults[c.index].has(kind) {
		return
	}
	repair := "leave out what is said of it"
	switch l := c.doc.Lines[c.index].(type) {
	case *StaticField:
		if class == &l.Value.Class && l.Class.isBoot() {
			return
		}
	case *Compile:
		if class == &l.Method.Class || !l.hasNameableRoot() {
			repair = ""
		}
	}
	c.note(kind, repair, "%s %s", excerpt(class.String()), why)
}

func (c *checker) classState(state *ClassState) {
	first, seen := c.pools[state.Class]
	if !seen {
		c.pools[state.Class] = c.index
		return
	}
	other := c.doc.Lines[first].(*ClassState)
	if len(other.Tags) != len(state.Tags) && !c.unloadable(state.Class) {
		c.note(Duplicate, "",
			"line %d describes another class named %s; a JVM loads only one, and stops at the other's constant pool",
			c.doc.LineNumber(first), excerpt(state.Class.String()))
	}
}

func (c *checker) staticField(f *StaticField) {
	switch v := f.Value; {
	case f.Class.isBoot():
	case v.Kind == String && f.Signature != "L"+stringClass+";":
		c.note(WrongValue, "name the class java/lang/String",
			"%s holds a string but is not declared String, so a JVM takes the text for a class name",
			f.describe())
	case v.Kind == Array && !strings.HasPrefix(f.Signature, "["):
		c.note(WrongValue, repairDrop,
			"%s holds an array but is not declared as one, so a JVM takes the length for a class name", f.describe())
	case v.Kind == Array && f.holdsObjects() && v.Class.Name != "" && c.doc.Dialect.BareArrays:
		c.note(WrongValue, "leave the class out",
			`%s names the array's class, at which JDK 18 to 20 stop with "line not properly terminated"`, f.describe())
	case v.Kind == Array && f.holdsObjects() && v.Class.Name == "" && c.layout.releases.all(needsArrayClass):
		c.note(WrongValue, "", "%s does not name the array's class, which a JVM needs from JDK 21 on", f.describe())
	case v.Kind == Instance && v.Class.Name == "java/lang/Class":
		c.note(WrongValue, repairDrop, "%s holds a Class, which a JVM refuses to allocate", f.describe())
	}
}

func (c *checker) methodData(d *MethodData) {
	name := func() string { return excerpt(d.Method.String()) }
	if first, seen := c.methods[d.Method]; !seen {
		c.methods[d.Method] = c.index
	} else if c.doc.sources[first].text != c.doc.sources[c.index].text && !c.unloadable(d.Method.Class) {
		c.note(Duplicate, repairDrop, "line %d already gave another profile of %s, and a JVM uses only that",
			c.doc.LineNumber(first), name())
	}
	switch cells, damage := d.dangling(c.layout.Shape); {
	case damage != nil:
		c.note(DamagedProfile, repairDrop, "%s: %v", name(), damage)
	case len(cells) > 0:
		c.note(DanglingPointer, "clear the cell",
			"%s: cell %d points into the dead VM and no list names it, so a JVM would follow that pointer",
			name(), cells[0])
	}
}

func (c *checker) compile(compile *Compile) {
	if compile.Level < 1 || compile.Level > LevelC2 {
		c.note(BadCompile, "", "%d is no compilation level: 1 to 3 are C1's, and 4 is C2's", compile.Level)
	}
	if compile.EntryBCI < NormalEntry {
		c.note(BadCompile, "", "%d is no entry bci", compile.EntryBCI)
	}
	depth := 0 // a JVM does not need the root
	for i, node := range compile.Inline {
		if node.Depth < 0 || node.Depth > depth+1 {
			c.note(BadCompile, "", "inlined method %d, %s, is at depth %d, with no caller above it",
				i+1, excerpt(node.Method.String()), node.Depth)
			return
		}
		depth = node.Depth
	}
}
