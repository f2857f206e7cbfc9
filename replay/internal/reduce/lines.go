package reduce

import (
	"maps"
	"slices"

	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/casefile"
	"github.com/replay/replay/replay/internal/casefile/links"
)

// The kinds of part that a replay file has.
const (
	loadPart    partKind = "loaded classes"
	callPart    partKind = "inlined calls"
	counterPart partKind = "method counters"
	staticPart  partKind = "static fields"
	statePart   partKind = "class states"
	linkPart    partKind = "links"
	filePart    partKind = "class files"
)

// lines is the model for a crash that needs the links of a replay file: its lines, and whole class files.
type lines struct {
	whole   *casefile.Case
	file    *replay.File // the main one, less the comments that change nothing
	tree    replay.Tree
	classes []string // the names in whole.Classes, sorted
}

func linesOf(whole *casefile.Case) lines {
	file := *whole.MainCompilation().Replay
	file.Lines = slices.DeleteFunc(slices.Clone(file.Lines), func(line replay.Line) bool {
		if comment, ok := line.(*replay.Comment); ok {
			return !links.Acts(comment.Text)
		}
		class, ok := line.(*replay.InstanceKlass)
		return ok && class.Unnamed
	})
	return lines{
		whole:   whole,
		file:    &file,
		tree:    file.Compile().Tree(),
		classes: slices.Sorted(maps.Keys(whole.Classes)),
	}
}

// Loads come first, since they are many and slow each replay.
func (lines) kinds() []partKind {
	return []partKind{
		loadPart, callPart, profilePart, counterPart, staticPart, statePart, linkPart, optionPart, filePart,
	}
}

// kindOf returns "" for a line that must stay.
func kindOf(line replay.Line) partKind {
	switch line.(type) {
	case *replay.InstanceKlass:
		return loadPart
	case *replay.MethodData:
		return profilePart
	case *replay.MethodState:
		return counterPart
	case *replay.StaticField:
		return staticPart
	case *replay.ClassState:
		return statePart
	case *replay.Comment:
		return linkPart
	}
	return ""
}

func (l lines) groups(kind partKind, gone removed) [][]part {
	switch kind {
	case callPart:
		calls := l.calls(gone)
		return [][]part{calls[min(1, len(calls)):]} // the root is no call
	case optionPart:
		return [][]part{gone.among(kind, len(l.whole.Options), always)}
	case filePart:
		return [][]part{gone.among(kind, len(l.classes), always)}
	}
	return [][]part{gone.among(kind, len(l.file.Lines), func(i int) bool { return kindOf(l.file.Lines[i]) == kind })}
}

// calls returns the nodes of the tree that are left. A call takes with it the calls inlined into it.
func (l lines) calls(gone removed) (left []part) {
	for i := 0; i < len(l.tree); {
		if call := (part{callPart, i}); gone[call] {
			i = l.tree[i].End
		} else {
			left = append(left, call)
			i++
		}
	}
	return left
}

func (l lines) variant(gone removed) *casefile.Case {
	file, main := replay.File{Dialect: l.file.Dialect}, l.file.Compile()
	for i, line := range l.file.Lines {
		if gone[part{kindOf(line), i}] {
			continue
		}
		if line == replay.Line(main) {
			compile := *main
			compile.Inline = nil
			for _, call := range l.calls(gone) {
				compile.Inline = append(compile.Inline, main.Inline[call.index])
			}
			line = &compile
		}
		file.Lines = append(file.Lines, line)
	}
	c := l.whole.WithMain(casefile.NewCompilation(&file))
	c.Options = kept(gone, optionPart, l.whole.Options)
	c.Classes, c.Handles = casefile.Classes{}, casefile.Classes{}
	for _, name := range kept(gone, filePart, l.classes) {
		c.Classes[name] = l.whole.Classes[name]
		if copied, ok := l.whole.Handles[name]; ok {
			c.Handles[name] = copied
		}
	}
	return c
}
