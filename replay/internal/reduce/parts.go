package reduce

import (
	"maps"
	"slices"

	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/casefile"
	"github.com/replay/replay/replay/internal/casefile/links"
)

// A partKind is a sort of thing that reduction removes.
type partKind int

// The kinds, in the order in which they are tried: loads first, since they are many and slow each replay.
const (
	loadPart partKind = iota
	callPart
	profilePart
	methodPart
	staticPart
	statePart
	linkPart
	optionPart
	classPart
	partKinds
)

func (k partKind) String() string {
	return [partKinds]string{
		"loaded classes", "inlined calls", "profiles", "method counters", "static fields",
		"class states", "links", "options", "class files",
	}[k]
}

// A part is a line, inline node, option or class file, by its position in the whole case.
type part struct {
	kind  partKind
	index int
}

// A subset is a case less some parts.
type subset struct {
	whole   *casefile.Case
	file    *replay.File // the main one, less the comments that change nothing
	tree    replay.Tree
	classes []string // the names in whole.Classes, sorted
	gone    map[part]bool
}

func newSubset(whole *casefile.Case) subset {
	file := *whole.MainCompilation().Replay
	file.Lines = slices.DeleteFunc(slices.Clone(file.Lines), func(line replay.Line) bool {
		if comment, ok := line.(*replay.Comment); ok {
			return !links.Acts(comment.Text)
		}
		class, ok := line.(*replay.InstanceKlass)
		return ok && class.Unnamed
	})
	return subset{
		whole: whole, file: &file, tree: file.Compile().Tree(),
		classes: slices.Sorted(maps.Keys(whole.Classes)), gone: map[part]bool{},
	}
}

func lineKind(line replay.Line) (kind partKind, removable bool) {
	switch line.(type) {
	case *replay.InstanceKlass:
		return loadPart, true
	case *replay.MethodData:
		return profilePart, true
	case *replay.MethodState:
		return methodPart, true
	case *replay.StaticField:
		return staticPart, true
	case *replay.ClassState:
		return statePart, true
	case *replay.Comment:
		return linkPart, true
	}
	return 0, false
}

// parts lists what is left of one kind.
func (s subset) parts(kind partKind) (parts []part) {
	add := func(index int) {
		if p := (part{kind, index}); !s.gone[p] {
			parts = append(parts, p)
		}
	}
	switch kind {
	case callPart:
		for i := 1; i < len(s.tree); i++ { // the root is no call
			add(i)
		}
	case optionPart:
		for i := range s.whole.Options {
			add(i)
		}
	case classPart:
		for i := range s.classes {
			add(i)
		}
	default:
		for i, line := range s.file.Lines {
			if k, ok := lineKind(line); ok && k == kind {
				add(i)
			}
		}
	}
	return parts
}

// without returns a smaller subset. A call takes with it the calls inlined into it.
func (s subset) without(parts []part) subset {
	s.gone = maps.Clone(s.gone)
	for _, p := range parts {
		s.gone[p] = true
		for i := p.index + 1; p.kind == callPart && i < s.tree[p.index].End; i++ {
			s.gone[part{kind: callPart, index: i}] = true
		}
	}
	return s
}

// kept returns the items of one kind that are left.
func kept[T any](s subset, kind partKind, items []T) (left []T) {
	for i, item := range items {
		if !s.gone[part{kind, i}] {
			left = append(left, item)
		}
	}
	return left
}

// variant returns the case that is left.
func (s subset) variant() *casefile.Case {
	file, main := replay.File{Dialect: s.file.Dialect}, s.file.Compile()
	for i, line := range s.file.Lines {
		if kind, ok := lineKind(line); ok && s.gone[part{kind, i}] {
			continue
		}
		if line == replay.Line(main) {
			compile := *main
			compile.Inline = kept(s, callPart, main.Inline)
			line = &compile
		}
		file.Lines = append(file.Lines, line)
	}
	c := s.whole.WithMain(s.whole.MainCompilation().WithReplay(&file))
	c.Options = kept(s, optionPart, s.whole.Options)
	c.Classes, c.Handles = casefile.Classes{}, casefile.Classes{}
	for _, name := range kept(s, classPart, s.classes) {
		c.Classes[name] = s.whole.Classes[name]
		if copied, ok := s.whole.Handles[name]; ok {
			c.Handles[name] = copied
		}
	}
	return c
}
