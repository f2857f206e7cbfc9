package reduce

import (
	"fmt"
	"maps"
	"slices"

	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/casefile"
	"github.com/replay/replay/replay/internal/engine/inlining"
	"github.com/replay/replay/replay/internal/java/classfile"
	"github.com/replay/replay/replay/internal/snapshot"
)

// The kinds of part that a snapshot has.
const (
	methodPart partKind = "methods"
	valuePart  partKind = "values"
	memberPart partKind = "unused members"
	classPart  partKind = "classes"
)

// inputs is the model of what the compiler read. The inline tree is a result of those, so a call
// goes by way of its method, which loses its code, its counts and its profile.
type inputs struct {
	whole *casefile.Case
	all   *snapshot.Snapshot
	tree  *inlining.Call // of the first replay, or nil
	// forHotSpot makes variants that HotSpot's own replay can load.
	forHotSpot bool
	isDefault  func(option string) bool // on the JVM that replays; may be nil

	lines lines // of the whole case, for the calls that a replay file forces

	files   map[snapshot.ClassID]*classfile.Class
	names   []inlining.Name // of the methods
	members []member
	values  []value
}

// A member is a field or a method in a class file.
type member struct {
	class snapshot.ClassID
	memberName
}

type memberName struct{ name, descriptor string }

func nameOf(file *classfile.Class, m classfile.Member) memberName {
	return memberName{file.Pool.Text(m.Name), file.Pool.Text(m.Descriptor)}
}

func inputsOf(whole *casefile.Case, all *snapshot.Snapshot, tree *inlining.Call) (*inputs, error) {
	in := &inputs{whole: whole, all: all.Clone(), tree: tree, files: map[snapshot.ClassID]*classfile.Class{}}
	in.lines = linesOf(whole)
	listed := map[member]bool{}
	for _, method := range all.Methods {
		listed[member{method.Class, memberName{string(method.Name), string(method.Descriptor)}}] = true
	}
	for id, class := range all.AllClasses() {
		if class.File == nil {
			continue
		}
		file, err := classfile.Parse(class.File)
		if err == nil {
			err = file.Compact()
		}
		if err != nil {
			return nil, fmt.Errorf("the case's class %s is damaged: %w", class.Name, err)
		}
		in.files[id] = file
		for _, m := range slices.Concat(file.Fields, file.Methods) {
			declared := member{id, nameOf(file, m)}
			in.members = append(in.members, declared)
			// A call may run code that the compiler never saw.
			_, hasCode := m.Attributes.Find(file.Pool, "Code")
			if hasCode && all.Invocation != nil && !listed[declared] {
				in.all.Methods = append(in.all.Methods, snapshot.Method{
					Class: id, Name: snapshot.Name(declared.name), Descriptor: snapshot.Name(declared.descriptor),
				})
			}
		}
	}
	for id := range in.all.AllMethods() {
		in.names = append(in.names, inlining.NameOf(in.all.MethodRef(id)))
	}
	in.values = valuesOf(in.all)
	return in, nil
}

// Methods come early, since most else belongs to one.
func (in *inputs) kinds() []partKind {
	if in.forHotSpot {
		return []partKind{optionPart, methodPart, callPart, profilePart, valuePart, classPart, memberPart}
	}
	return []partKind{optionPart, methodPart, profilePart, valuePart, classPart, memberPart}
}

// removal returns the classes and methods that are gone, by themselves or with their owners.
func (in *inputs) removal(gone removed) snapshot.Removal {
	r := snapshot.Removal{Classes: map[snapshot.ClassID]bool{}, Methods: map[snapshot.MethodID]bool{}}
	for p := range gone {
		switch p.kind {
		case classPart:
			r.Classes[snapshot.ClassID(p.index+1)] = true
		case methodPart:
			r.Methods[snapshot.MethodID(p.index+1)] = true
		}
	}
	r.Complete(in.all)
	before, after := in.depths(nil), in.depths(r.Methods)
	for id := range in.all.AllMethods() {
		_, was := before[in.names[id-1]]
		if _, is := after[in.names[id-1]]; was && !is {
			r.Methods[id] = true
		}
	}
	return r
}

// depths returns how near the root each method is inlined, leaving out what lies below those that are gone.
// The JVM's log does not tell apart the methods of one name.
func (in *inputs) depths(gone map[snapshot.MethodID]bool) map[inlining.Name]int {
	left := map[inlining.Name]bool{}
	for id := range in.all.AllMethods() {
		left[in.names[id-1]] = left[in.names[id-1]] || !gone[id]
	}
	depths := map[inlining.Name]int{in.names[in.all.Task.Method-1]: 0}
	var visit func(caller *inlining.Call, depth int)
	visit = func(caller *inlining.Call, depth int) {
		for _, call := range caller.Callees {
			if isLeft, known := left[call.Method]; isLeft || !known {
				if nearest, met := depths[call.Method]; !met || depth < nearest {
					depths[call.Method] = depth
				}
				visit(call, depth+1)
			}
		}
	}
	if in.tree != nil {
		visit(in.tree, 1)
	}
	return depths
}

func (in *inputs) groups(kind partKind, gone removed) [][]part {
	r := in.removal(gone)
	switch kind {
	case methodPart:
		return in.methodGroups(gone, r)
	case callPart:
		return [][]part{in.forcedCalls(gone, r)}
	case classPart:
		return in.classGroups(gone, r)
	case valuePart:
		return in.valueGroups(gone, r)
	case profilePart:
		return [][]part{gone.among(kind, len(in.all.Methods), func(i int) bool {
			return in.all.Methods[i].Profile != nil && !r.Methods[snapshot.MethodID(i+1)]
		})}
	case memberPart:
		used := in.usage(gone, r)
		return [][]part{gone.among(kind, len(in.members), func(i int) bool {
			return !r.Classes[in.members[i].class] && !used.members[in.members[i].memberName]
		})}
	}
	// Most options only say what the original's machine had, and so need not be told apart.
	options := in.whole.Options
	isPlain := func(i int) bool { return in.isDefault != nil && in.isDefault(options[i]) }
	return [][]part{
		gone.among(kind, len(options), isPlain),
		gone.among(kind, len(options), func(i int) bool { return !isPlain(i) }),
	}
}

// forcedCalls returns those of the replay file whose methods are left. One method may be inlined at many.
func (in *inputs) forcedCalls(gone removed, r snapshot.Removal) []part {
	isLeft := map[replay.Method]bool{}
	for id := range in.all.AllMethods() {
		isLeft[in.all.MethodRef(id)] = !r.Methods[id]
	}
	cut := maps.Clone(gone)
	for i, call := range in.lines.tree {
		if i > 0 && !isLeft[call.Method] {
			cut[part{callPart, i}] = true
		}
	}
	return in.lines.groups(callPart, cut)[0]
}

// methodGroups has first the methods that were not inlined, and then the tree from its root, a level each.
func (in *inputs) methodGroups(gone removed, r snapshot.Removal) (groups [][]part) {
	depths := in.depths(r.Methods)
	for _, p := range gone.among(methodPart, len(in.all.Methods), always) {
		if id := snapshot.MethodID(p.index + 1); !r.Methods[id] && id != in.all.Task.Method {
			depth := depths[in.names[p.index]]
			for len(groups) <= depth {
				groups = append(groups, nil)
			}
			groups[depth] = append(groups[depth], p)
		}
	}
	return groups
}

// classGroups has first the classes that nothing left refers to, and then the others that have no method left.
func (in *inputs) classGroups(gone removed, r snapshot.Removal) [][]part {
	fixed := map[snapshot.ClassID]bool{} // the compiled method's class and its superclasses
	for id := in.all.Method(in.all.Task.Method).Class; !fixed[id]; {
		if fixed[id] = true; len(in.all.Class(id).Supertypes) > 0 {
			id = in.all.Class(id).Supertypes[0]
		}
	}
	used := in.usage(gone, r)
	group := func(test func(snapshot.ClassID) bool) []part {
		return gone.among(classPart, len(in.all.Classes), func(i int) bool {
			id := snapshot.ClassID(i + 1)
			return !r.Classes[id] && !fixed[id] && test(id)
		})
	}
	holders := map[snapshot.ClassID]bool{}
	for id, method := range in.all.AllMethods() {
		holders[method.Class] = holders[method.Class] || !r.Methods[id]
	}
	return [][]part{
		group(func(id snapshot.ClassID) bool { return !used.classes[id] }),
		// One of the JDK's shows nothing, but has a long line in a replay file.
		group(func(id snapshot.ClassID) bool {
			return used.classes[id] && !holders[id] && (in.files[id] != nil || in.forHotSpot)
		}),
	}
}
