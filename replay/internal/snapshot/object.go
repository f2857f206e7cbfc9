package snapshot

import (
	"fmt"
	"math"
)

// Object is an object that the compiler took for a constant. It holds only the values that the
// compiler read, and is blank otherwise.
type Object struct {
	Kind ObjectKind `json:"kind"`
	// Class is the object's class, or the class that a mirror stands for. For the mirror of a
	// primitive type it is the array class of that type, and zero for void.
	Class ClassID `json:"class,omitempty"`

	Fields []Field `json:"fields,omitempty"`

	Length   int       `json:"length,omitempty"`
	Elements []Element `json:"elements,omitempty"`

	// Text is that of a string.
	Text Name `json:"text,omitempty"`
	// Masked says that Text is filler of the right length, since the real text may be a secret.
	Masked bool `json:"masked,omitempty"`
	// Hashed says that the string had worked out its hash code, which newer compilers then fold.
	Hashed bool `json:"hashed,omitempty"`

	// Target is the method that a java.lang.invoke.MemberName stands for.
	Target MethodID `json:"target,omitempty"`
}

// ObjectKind says how an object is made.
type ObjectKind string

// The kinds of object.
const (
	Instance        ObjectKind = "instance"
	Array           ObjectKind = "array"
	String          ObjectKind = "string"
	Mirror          ObjectKind = "class"
	PrimitiveMirror ObjectKind = "primitive_class"
)

// Value is a reference or a number, whichever the type of its field or array says.
type Value struct {
	Object ObjectID `json:"object,omitempty"`
	Bits   int64    `json:"bits,omitempty"` // an integer, or the bits of a float or a double
}

// Field is the value of one field.
type Field struct {
	// Class declares the field. It is zero among the statics of a class.
	Class      ClassID `json:"class,omitempty"`
	Name       Name    `json:"name"`
	Descriptor Name    `json:"descriptor"`
	Value
}

// IsReference reports whether the field holds an object.
func (f Field) IsReference() bool { return len(f.Descriptor) > 1 }

// Number returns the value of a field that holds no object, as Java would print it.
func (f Field) Number() string {
	switch f.Descriptor {
	case "F":
		return fmt.Sprint(math.Float32frombits(uint32(f.Bits)))
	case "D":
		return fmt.Sprint(math.Float64frombits(uint64(f.Bits)))
	case "Z":
		return fmt.Sprint(f.Bits != 0)
	}
	return fmt.Sprint(f.Bits)
}

// Element is the value of one element of an array.
type Element struct {
	Index int `json:"index"`
	Value
}
