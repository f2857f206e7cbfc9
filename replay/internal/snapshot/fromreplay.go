package snapshot

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/java"
	"github.com/replay/replay/replay/internal/java/classfile"
)

// Writer describes the JVM that wrote a replay file.
type Writer struct {
	Release int
	Tiered  bool // it ran with tiered compilation
}

// FromReplay returns as much of a snapshot as a replay file has. Its objects are blank, its call sites of
// lambdas and method handles are not linked, and it lacks the hidden classes that the file finds through them.
// The class files go by internal name.
func FromReplay(file *replay.File, classFiles map[string][]byte, writer Writer) (*Snapshot, error) {
	compile := file.Compile()
	if compile == nil {
		return nil, errors.New("the replay file has no compile line")
	}
	c := &converter{
		Snapshot: &Snapshot{Release: writer.Release, Loaders: []Loader{{Kind: SystemLoader}}},
		files:    classFiles, layout: file.InferLayout(), tiered: writer.Tiered,
		classIDs: map[string]ClassID{}, methodIDs: map[methodKey]MethodID{}, beforeProfiling: map[MethodID]int64{},
	}
	for _, line := range file.Lines {
		c.add(line)
	}
	c.addTask(compile)
	if writer.Release < 18 {
		c.workOutProfiledCalls()
	}
	c.resolvePools(file)
	for id, class := range c.AllClasses() {
		if !class.IsArray() && class.File == nil {
			c.Loaders[0].Sees = append(c.Loaders[0].Sees, id)
		}
	}
	if c.err == nil && c.Task.Method == 0 {
		c.err = errors.New("the compiled method is of a hidden class, which a replay file does not hold")
	}
	if c.err != nil {
		return nil, c.err
	}
	return c.Snapshot, c.Validate()
}

type converter struct {
	*Snapshot
	files  map[string][]byte
	layout replay.ProfileLayout
	tiered bool
	err    error // the first

	classIDs        map[string]ClassID
	methodIDs       map[methodKey]MethodID
	beforeProfiling map[MethodID]int64 // calls that the method itself has counted
	defining        []string           // the classes whose supertypes are being added
}

type methodKey struct{ class, name, descriptor string }

// systemLoader is the one loader of a replay file.
const systemLoader LoaderID = 1

func (c *converter) fail(format string, args ...any) {
	if c.err == nil {
		c.err = fmt.Errorf(format, args...)
	}
}

func (c *converter) add(line replay.Line) {
	switch line := line.(type) {
	case *replay.JvmtiExport:
		if line.Value != 0 {
			c.Capabilities = append(c.Capabilities, line.Name)
		}
	case *replay.InstanceKlass:
		c.classID(line.Class.Name)
	case *replay.ClassState:
		c.addState(line)
	case *replay.StaticField:
		c.addStatic(line)
	case *replay.MethodState:
		c.addCounts(line)
	case *replay.MethodData:
		c.addProfile(line)
	}
}

// classID returns zero for a hidden class.
func (c *converter) classID(name string) ClassID {
	if id := c.classIDs[name]; id != 0 || name == "" || java.IsHidden(name) {
		return id
	}
	class := Class{Name: Name(name), Loader: systemLoader, Background: true, File: c.files[name]}
	switch {
	case class.IsArray():
		class = Class{Name: Name(name), Element: c.classID(java.Type(name).Element().Class())}
	case class.File != nil:
		class.Supertypes = c.supertypes(name)
	case java.PackageOf(name).Has(java.Boot):
		class.Loader = 0
	}
	c.Classes = append(c.Classes, class)
	c.classIDs[name] = ClassID(len(c.Classes))
	return c.classIDs[name]
}

func (c *converter) supertypes(name string) (ids []ClassID) {
	file, err := classfile.Parse(c.files[name])
	if err == nil && slices.Contains(c.defining, name) {
		err = errors.New("it is among its own supertypes")
	}
	if err != nil {
		c.fail("the class %s is damaged: %w", java.ClassName(name), err)
	}
	if c.err != nil {
		return nil
	}
	c.defining = append(c.defining, name)
	for _, super := range append([]classfile.Index{file.Super}, file.Interfaces...) {
		ids = append(ids, c.classID(file.Pool.ClassName(super)))
	}
	c.defining = c.defining[:len(c.defining)-1]
	return ids
}

// raise takes a class at least to a state, and with it the supertypes that have no line to say otherwise.
func (c *converter) raise(id ClassID, state State) {
	order := []State{Loaded, Linked, Initialized}
	class := c.Class(id)
	if slices.Index(order, class.State) >= slices.Index(order, state) {
		return
	}
	class.State = state
	for _, super := range class.Supertypes {
		if super != 0 && c.Class(super).Background {
			c.raise(super, state)
		}
	}
}

func (c *converter) addState(line *replay.ClassState) {
	id := c.classID(line.Class.Name)
	if id == 0 || c.Class(id).IsArray() {
		return
	}
	class := c.Class(id)
	class.Background, class.State = false, Loaded
	if line.Initialized {
		c.raise(id, Initialized)
	} else if line.Linked {
		c.raise(id, Linked)
	}
}

// resolvePools goes by the tags of a class in the jar. Those of the JDK's mean nothing without its pool.
func (c *converter) resolvePools(file *replay.File) {
	for _, line := range file.Lines {
		state, ok := line.(*replay.ClassState)
		if !ok || c.files[state.Class.Name] == nil || c.err != nil {
			continue
		}
		id := c.classID(state.Class.Name)
		class, err := classfile.Parse(c.files[state.Class.Name])
		if id == 0 || err != nil {
			continue
		}
		resolved := []ClassID{id}
		for i, tag := range state.Tags {
			name := class.Pool.ClassName(classfile.Index(i + 1))
			element := java.ElementClass(name)
			if classfile.Tag(tag) == classfile.TagClass && name != "" && (element == "" || c.classIDs[element] != 0) {
				resolved = append(resolved, c.classID(name))
			}
		}
		c.Class(id).Resolved = resolved
	}
}

func (c *converter) addStatic(line *replay.StaticField) {
	id := c.classID(line.Class.Name)
	if id == 0 || c.Class(id).IsArray() || c.Class(id).Loader == 0 { // the JDK works out its own
		return
	}
	field := Field{Name: Name(line.Name), Descriptor: Name(line.Signature)}
	if !field.IsReference() {
		field.Bits = line.Value.Number
	} else if object, ok := c.blankObject(line); ok {
		c.Objects = append(c.Objects, object)
		field.Object = ObjectID(len(c.Objects))
	}
	c.Class(id).Statics = append(c.Class(id).Statics, field)
}

func (c *converter) blankObject(line *replay.StaticField) (object Object, ok bool) {
	class := line.Value.Class.Name
	if class == "" && line.Value.Class.Path == nil {
		class = strings.TrimSuffix(strings.TrimPrefix(line.Signature, "L"), ";")
	}
	switch value := line.Value; {
	case value.Kind == replay.String:
		return Object{Kind: String, Text: Name(java.FromUnits(value.Text))}, true
	case value.Kind == replay.Array:
		if !strings.HasPrefix(class, "[") || value.Class.Name == "" {
			class = line.Signature
		}
		object = Object{Kind: Array, Class: c.classID(class), Length: int(value.Number)}
		return object, strings.HasPrefix(class, "[") && object.Class != 0 && value.Number >= 0
	case value.Kind != replay.Instance || strings.HasPrefix(class, "["):
		return object, false
	case class == "java/lang/Class":
		return Object{Kind: Mirror, Class: c.classID("java/lang/Object")}, true
	}
	object = Object{Kind: Instance, Class: c.classID(class)}
	if object.Class != 0 && c.Class(object.Class).Background {
		c.raise(object.Class, Initialized)
	}
	return object, object.Class != 0
}

// methodID returns zero for a method of a hidden class.
func (c *converter) methodID(method replay.Method) MethodID {
	key := methodKey{method.Class.Name, method.Name, method.Signature}
	class := c.classID(key.class)
	if id := c.methodIDs[key]; id != 0 || class == 0 || c.Class(class).IsArray() {
		return id
	}
	c.Methods = append(c.Methods, Method{Class: class, Name: Name(key.name), Descriptor: Name(key.descriptor)})
	c.methodIDs[key] = MethodID(len(c.Methods))
	return c.methodIDs[key]
}

func (c *converter) addTask(compile *replay.Compile) {
	c.Task = Task{Method: c.methodID(compile.Method), EntryBCI: compile.EntryBCI, Level: compile.Level}
	if c.Task.Method != 0 && c.Class(c.Method(c.Task.Method).Class).State == Loaded {
		c.raise(c.Method(c.Task.Method).Class, Linked)
	}
	// What was inlined had run, and the call of it had been linked.
	var callers []MethodID
	for _, node := range compile.Inline {
		callee := c.methodID(node.Method)
		callers = callers[:min(max(node.Depth, 0), len(callers))]
		if n := len(callers); n > 0 && callers[n-1] != 0 && callee != 0 {
			caller, site := c.Method(callers[n-1]), CallSite{BCI: node.BCI, Linked: true}
			if !slices.Contains(caller.Calls, site) {
				caller.Calls = append(caller.Calls, site)
			}
			c.Method(callee).Compiled = true
		}
		callers = append(callers, callee)
	}
}
