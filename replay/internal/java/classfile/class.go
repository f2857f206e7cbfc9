package classfile

// Access holds the access flags of a class or member.
type Access uint16

// The flags that code refers to by name.
const (
	Public    Access = 0x0001
	Private   Access = 0x0002
	Protected Access = 0x0004
	Static    Access = 0x0008
	Final     Access = 0x0010
	Native    Access = 0x0100
	Interface Access = 0x0200
	Abstract  Access = 0x0400
)

// Class is a class file. Parsing one and writing it gives the same bytes.
type Class struct {
	Minor, Major uint16
	Pool         Pool
	Access       Access
	This, Super  Index
	Interfaces   []Index
	Fields       []Member
	Methods      []Member
	Attributes   Attributes
}

// Member is a field or method.
type Member struct {
	Access           Access
	Name, Descriptor Index
	Attributes       Attributes
}

// Attribute is an attribute whose body is not yet decoded.
type Attribute struct {
	Name Index
	Body []byte
}

// Attributes are those of a class, member or method body.
type Attributes []Attribute

// Find returns the body of the first attribute with the given name.
func (as Attributes) Find(pool Pool, name string) (body []byte, ok bool) {
	for _, a := range as {
		if pool.Text(a.Name) == name {
			return a.Body, true
		}
	}
	return nil, false
}

// Code is the body of a Code attribute.
type Code struct {
	MaxStack, MaxLocals uint16
	Bytecode            []byte
	Handlers            []Handler
	Attributes          Attributes
}

// Handler is a row of an exception table.
type Handler struct {
	Start, End, Target uint16
	Catches            Index // 0 for any exception
}

// Bootstrap is a row of the BootstrapMethods attribute.
type Bootstrap struct {
	Method    Index // a method handle
	Arguments []Index
}

// Name returns the class's internal name, such as java/lang/String.
func (c *Class) Name() string { return c.Pool.ClassName(c.This) }

// Method returns the method with the given name and descriptor, or nil.
func (c *Class) Method(name, descriptor string) *Member {
	for i, m := range c.Methods {
		if c.Pool.Text(m.Name) == name && c.Pool.Text(m.Descriptor) == descriptor {
			return &c.Methods[i]
		}
	}
	return nil
}

// Java8 is the major version of the class files that every JVM from JDK 8 on loads.
const Java8 = 52
