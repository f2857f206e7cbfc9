package layout

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
)

// Write writes types and constants as a layout file, one to a line.
func Write(w io.Writer, types []*Type, constants []Constant) error {
	encoder := newEncoder(w)
	for _, e := range entriesOf(types, constants) {
		if err := encoder.Encode(e); err != nil {
			return err
		}
	}
	return nil
}

// A Build is what the debug information of one build of a VM says.
type Build struct {
	Name        string // for people
	PointerSize int
	Types       []*Type
	Constants   []Constant
	Unknown     []string // the types that were asked for, and that it lacks
}

// Write writes a layout file that adds to the tables of that very build, and is refused for any other.
func (b *Build) Write(w io.Writer) error {
	return writeGroup(w, entry{OneBuild: true, Note: b.Name}, entriesOf(b.Types, b.Constants))
}

// WriteSince writes built-in data for the releases from one on. It has no static field: those move with every build.
func (b *Build) WriteSince(w io.Writer, since Version) error {
	entries := entriesOf(b.Types, b.Constants)
	for i, e := range entries {
		entries[i].Fields = nil
		for _, f := range e.Fields {
			if !f.Static {
				entries[i].Fields = append(entries[i].Fields, f)
			}
		}
	}
	return writeGroup(w, entry{When: &condition{Since: &since, PointerSize: b.PointerSize}, Note: b.Name}, entries)
}

// writeGroup writes entries, one to a line, as the "then" of another.
func writeGroup(w io.Writer, group entry, entries []entry) error {
	var text bytes.Buffer
	encoder := newEncoder(&text)
	if err := encoder.Encode(group); err != nil {
		return err
	}
	text.Truncate(text.Len() - len("}\n"))
	separator := `,"then":[`
	for _, e := range entries {
		fmt.Fprintln(&text, separator)
		if err := encoder.Encode(e); err != nil {
			return err
		}
		text.Truncate(text.Len() - len("\n"))
		separator = ","
	}
	_, err := fmt.Fprintf(w, "%s]}\n", &text)
	return err
}

func newEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

func entriesOf(types []*Type, constants []Constant) []entry {
	entries := make([]entry, 0, len(types)+len(constants))
	for _, t := range types {
		e := entry{Type: t.Name, Size: t.Size, Origin: t.Origin}
		if t.Super != nil {
			e.Super = t.Super.Name
		}
		for _, f := range t.Fields {
			e.Fields = append(e.Fields, fieldEntry{
				Name: f.Name, CType: f.CType, Offset: &f.Offset, Static: f.Static, Range: f.Range, Origin: f.Origin,
			})
		}
		entries = append(entries, e)
	}
	for _, c := range constants {
		entries = append(entries, entry{Constant: c.Name, Value: &c.Value, Origin: c.Origin})
	}
	return entries
}
