package repro

import (
	"maps"
	"slices"
	"strings"

	"github.com/replay/replay/replay"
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
		"loaded classes", "inlined calls", "profiles", "method counters", "static fields", "class states", "links", "options", "class files",
	}[k]
}

// A part is a line, inline node, option or class file, by its position in the whole case.
type part struct {
	kind  partKind
	index int
}

// A subset is a trial less some parts.
type subset struct {
	whole   trial
	file    *replay.File
	classes []string // the names in whole.classes, sorted
	gone    map[part]bool
}

func newSubset(whole trial, file *replay.File) subset {
	file.Lines = slices.DeleteFunc(file.Lines, func(line replay.Line) bool {
		class, ok := line.(*replay.InstanceKlass)
		if comment, isComment := line.(*replay.Comment); isComment {
			return !strings.HasPrefix(comment.Text, DormantMark) && !strings.HasPrefix(comment.Text, rehearsalMark)
		}
		return ok && class.Unnamed
	})
	return subset{whole, file, slices.Sorted(maps.Keys(whole.classes)), map[part]bool{}}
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
		for i := 1; i < len(s.file.Compile().Inline); i++ { // the root is no call
			add(i)
		}
	case optionPart:
		for i := range s.whole.options {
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
	nodes := s.file.Compile().Inline
	for _, p := range parts {
		s.gone[p] = true
		for i := p.index + 1; p.kind == callPart && i < len(nodes) && nodes[i].Depth > nodes[p.index].Depth; i++ {
			s.gone[part{callPart, i}] = true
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

func (s subset) trial() trial {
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
	t := trial{replay: file.Bytes(), classes: classSet{}, handles: classSet{}, options: kept(s, optionPart, s.whole.options), user: s.whole.user}
	for _, name := range kept(s, classPart, s.classes) {
		t.classes[name] = s.whole.classes[name]
		if copied, ok := s.whole.handles[name]; ok {
			t.handles[name] = copied
		}
	}
	return t
}
