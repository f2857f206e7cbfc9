package replay

import (
	"slices"
	"strings"
)

// originalMark starts the comment that holds a compile line as it was before calls were left out of it.
const originalMark = "original: "

// Clone returns a copy that shares nothing that an edit of a file changes.
func (c *Compile) Clone() *Compile {
	clone := *c
	clone.Inline = slices.Clone(c.Inline)
	return &clone
}

// NoteOriginal puts an earlier state of the compile line on record, in a comment, if the line has lost calls since.
func (f *File) NoteOriginal(original *Compile) {
	compile := f.Compile()
	if compile == nil || len(compile.Inline) == len(original.Inline) {
		return
	}
	f.Lines = slices.DeleteFunc(f.Lines, func(line Line) bool {
		comment, ok := line.(*Comment)
		return ok && strings.HasPrefix(comment.Text, originalMark)
	})
	original = original.Clone()
	EachClass(original, func(c *Class) {
		if c.Name != "" {
			c.Path = nil // the name is shorter, and nothing follows this path
		}
	})
	w := writer{Dialect: f.Dialect}
	w.Faults = Faults{Escapes: slices.ContainsFunc(original.Inline, func(n InlineNode) bool {
		return !Spellable(n.Method.Class.Name) || !Spellable(n.Method.Name) || !Spellable(n.Method.Signature)
	})}
	original.write(&w)
	comment := &Comment{originalMark + strings.TrimSuffix(string(w.text), "\n")}
	f.Lines = slices.Insert(f.Lines, slices.Index(f.Lines, Line(compile)), Line(comment))
}

// Original returns the compile line as the compiler had it: the one that [File.NoteOriginal] recorded, or else the
// file's own.
func (f *File) Original() *Compile {
	for _, line := range slices.Backward(f.Lines) {
		comment, ok := line.(*Comment)
		if !ok {
			continue
		}
		if text, marked := strings.CutPrefix(comment.Text, originalMark); marked {
			if doc, err := parse(text+"\n", false); err == nil && doc.Compile() != nil {
				return doc.Compile()
			}
		}
	}
	return f.Compile()
}
