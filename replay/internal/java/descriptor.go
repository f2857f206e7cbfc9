package java

import (
	"iter"
	"strings"
)

// A Type is a field descriptor, such as I, Ljava/lang/String; or [[D. As a method's result it may be [Void].
type Type string

// Types that code refers to by name.
const (
	Void   Type = "V"
	String Type = "Ljava/lang/String;"
)

const primitiveLetters = "BCDFIJSZV"

var primitiveNames = [...]string{"byte", "char", "double", "float", "int", "long", "short", "boolean", "void"}

// TypeOf returns the type of a class, given its internal name. An array class is named by its type.
func TypeOf(class string) Type {
	if strings.HasPrefix(class, "[") {
		return Type(class)
	}
	return Type("L" + class + ";")
}

// cutType splits the first type off a run of them.
func cutType(text string) (first Type, rest string, ok bool) {
	element := strings.TrimLeft(text, "[")
	length := 1
	switch {
	case element == "":
		return "", text, false
	case element[0] == 'L':
		length = strings.IndexByte(element, ';') + 1
		ok = length > len("L;")
	default:
		ok = element[0] != 'V' && strings.IndexByte(primitiveLetters, element[0]) >= 0
	}
	if !ok {
		return "", text, false
	}
	end := len(text) - len(element) + length
	return Type(text[:end]), text[end:], true
}

// Valid reports whether t is one whole field descriptor.
func (t Type) Valid() bool {
	_, rest, ok := cutType(string(t))
	return ok && rest == ""
}

// IsArray reports whether t is the type of an array.
func (t Type) IsArray() bool { return strings.HasPrefix(string(t), "[") }

// IsReference reports whether t is the type of an object or an array.
func (t Type) IsReference() bool { return t.IsArray() || strings.HasPrefix(string(t), "L") }

// Element returns the innermost element of an array type, and any other type itself.
func (t Type) Element() Type { return Type(strings.TrimLeft(string(t), "[")) }

// Class returns the internal name of a reference type's class, and "" for a primitive type.
func (t Type) Class() string {
	switch {
	case t.IsArray():
		return string(t)
	case t.IsReference():
		return strings.TrimSuffix(string(t[1:]), ";")
	}
	return ""
}

// Slots returns how many local variables a value of the type takes.
func (t Type) Slots() int {
	switch t {
	case Void:
		return 0
	case "J", "D":
		return 2
	}
	return 1
}

// String returns the type's printed name, such as int or java.lang.String[].
func (t Type) String() string {
	element := t.Element()
	brackets := strings.Repeat("[]", len(t)-len(element))
	if i := strings.Index(primitiveLetters, string(element)); len(element) == 1 && i >= 0 {
		return primitiveNames[i] + brackets
	}
	if class := element.Class(); !strings.HasPrefix(class, "[") && class != "" {
		return ClassName(class) + brackets
	}
	return Decode(string(t)) // damaged
}

// A MethodType is a method descriptor, taken apart.
type MethodType struct {
	Parameters []Type
	Result     Type
}

// ParseMethodType reads a descriptor such as (I[J)V, and reports whether it is whole.
func ParseMethodType(descriptor string) (MethodType, bool) {
	var m MethodType
	rest, ok := strings.CutPrefix(descriptor, "(")
	for ok && !strings.HasPrefix(rest, ")") {
		var parameter Type
		parameter, rest, ok = cutType(rest)
		m.Parameters = append(m.Parameters, parameter)
	}
	if !ok {
		return MethodType{}, false
	}
	m.Result = Type(rest[len(")"):])
	if m.Result != Void && !m.Result.Valid() {
		return MethodType{}, false
	}
	return m, true
}

// IsMethodType reports whether a method descriptor is whole. Unlike [ParseMethodType], it allocates nothing.
func IsMethodType(descriptor string) bool {
	rest, ok := strings.CutPrefix(descriptor, "(")
	for ok && !strings.HasPrefix(rest, ")") {
		_, rest, ok = cutType(rest)
	}
	return ok && (rest == ")V" || Type(rest[len(")"):]).Valid())
}

// ClassesIn yields the internal names of the classes in a field or method descriptor. For an array it gives the
// element.
func ClassesIn(descriptor string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := descriptor; ; {
			t, after, ok := cutType(strings.TrimLeft(rest, "()"))
			if !ok {
				return
			}
			if class := t.Element().Class(); class != "" && !yield(class) {
				return
			}
			rest = after
		}
	}
}
