package snapshot

import (
	"cmp"
	"slices"

	"github.com/replay/replay/replay/internal/java"
)

// Numbers returns the values of fields, elements and arguments that are no references. They were computed at run time.
func (s *Snapshot) Numbers() (numbers []*Value) {
	inFields := func(fields []Field) {
		for i, field := range fields {
			if !field.IsReference() {
				numbers = append(numbers, &fields[i].Value)
			}
		}
	}
	for _, class := range s.Classes {
		inFields(class.Statics)
	}
	for _, object := range s.Objects {
		inFields(object.Fields)
		for i, element := range object.Elements {
			if element.Object == 0 {
				numbers = append(numbers, &object.Elements[i].Value)
			}
		}
	}
	if s.Invocation != nil {
		for i, t := range s.ParameterTypes() {
			if !t.IsReference() {
				numbers = append(numbers, &s.Invocation.Arguments[i].Value)
			}
		}
	}
	return numbers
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
