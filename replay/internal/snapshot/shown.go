package snapshot

import (
	"cmp"
	"slices"

	"github.com/replay/replay/replay/internal/java"
)

// Numbers counts the values of fields and elements that are no references. They were computed at run time.
func (s *Snapshot) Numbers() int {
	n := 0
	count := func(fields []Field) {
		for _, field := range fields {
			if !field.IsReference() {
				n++
			}
		}
	}
	for _, class := range s.Classes {
		count(class.Statics)
	}
	for _, object := range s.Objects {
		count(object.Fields)
		if len(object.Elements) > 0 && object.Elements[0].Object == 0 {
			n += len(object.Elements)
		}
	}
	return n
}

// MaskedStrings returns a name for each string whose text is filler: that of a field that holds it, such as
// shop.Config.URL, or else "a constant string".
func (s *Snapshot) MaskedStrings() (names []string) {
	holders := map[ObjectID]string{}
	note := func(holder ClassID, field Field) {
		if field.Object != 0 && s.Object(field.Object).Masked && holders[field.Object] == "" {
			holders[field.Object] = java.ClassName(string(s.Class(holder).Name)) + "." + java.Decode(string(field.Name))
		}
	}
	for id, class := range s.AllClasses() {
		for _, field := range class.Statics {
			note(id, field)
		}
	}
	for _, object := range s.Objects {
		for _, field := range object.Fields {
			note(field.Class, field)
		}
	}
	for id, object := range s.AllObjects() {
		if object.Masked {
			names = append(names, cmp.Or(holders[id], "a constant string"))
		}
	}
	slices.Sort(names)
	return names
}
