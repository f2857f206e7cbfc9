package classfile

// Tag is the kind of a constant.
type Tag uint8

// The tags of class files.
const (
	TagNone               Tag = 0 // slot 0, and the slot after a long or double
	TagUtf8               Tag = 1
	TagInteger            Tag = 3
	TagFloat              Tag = 4
	TagLong               Tag = 5
	TagDouble             Tag = 6
	TagClass              Tag = 7
	TagString             Tag = 8
	TagFieldref           Tag = 9
	TagMethodref          Tag = 10
	TagInterfaceMethodref Tag = 11
	TagNameAndType        Tag = 12
	TagMethodHandle       Tag = 15
	TagMethodType         Tag = 16
	TagDynamic            Tag = 17
	TagInvokeDynamic      Tag = 18
	TagModule             Tag = 19
	TagPackage            Tag = 20
)

// The tags that HotSpot gives to a constant that is not resolved, or that failed to resolve.
const (
	TagUnresolvedClass     Tag = 100
	TagClassInError        Tag = 103
	TagMethodHandleInError Tag = 104
	TagMethodTypeInError   Tag = 105
	TagDynamicInError      Tag = 106
)

// Original returns the tag that the class file had where HotSpot has t.
func (t Tag) Original() Tag {
	switch t {
	case TagUnresolvedClass, TagClassInError:
		return TagClass
	case TagMethodHandleInError:
		return TagMethodHandle
	case TagMethodTypeInError:
		return TagMethodType
	case TagDynamicInError:
		return TagDynamic
	default:
		return t
	}
}

// Index is the position of a constant in its pool. 0 means none.
type Index uint16

// Constant is one slot of a constant pool.
type Constant struct {
	Tag Tag
	// First and Second are the fields in file order. First is no pool index in a method handle,
	// where it is the reference kind, or in a dynamic constant or call site, where it is the
	// position of the bootstrap method.
	First, Second Index
	Bits          uint64 // of a number
	Text          string // of a Utf8: its modified UTF-8, undecoded
}

// Pool is a constant pool, slot 0 included. Its methods give zero values for an index that is out
// of range or has the wrong tag, so they are safe on any input.
type Pool []Constant

// At returns the constant at i.
func (p Pool) At(i Index) Constant {
	if int(i) < len(p) {
		return p[i]
	}
	return Constant{}
}

// Text returns the Utf8 constant at i.
func (p Pool) Text(i Index) string { return p.At(i).Text }

// ClassName returns the internal name of the class constant at i.
func (p Pool) ClassName(i Index) string {
	if c := p.At(i); c.Tag == TagClass {
		return p.Text(c.First)
	}
	return ""
}

// NameAndType returns the two parts of the NameAndType constant at i.
func (p Pool) NameAndType(i Index) (name, descriptor string) {
	if c := p.At(i); c.Tag == TagNameAndType {
		return p.Text(c.First), p.Text(c.Second)
	}
	return "", ""
}

// Reference names a field or method.
type Reference struct{ Class, Name, Descriptor string }

// String returns "class.name:descriptor".
func (r Reference) String() string { return r.Class + "." + r.Name + ":" + r.Descriptor }

// Reference returns what the field or method constant at i names.
func (p Pool) Reference(i Index) Reference {
	c := p.At(i)
	if c.Tag < TagFieldref || c.Tag > TagInterfaceMethodref {
		return Reference{}
	}
	name, descriptor := p.NameAndType(c.Second)
	return Reference{p.ClassName(c.First), name, descriptor}
}

// FindText returns the first Utf8 constant that holds text, or 0.
func (p Pool) FindText(text string) Index {
	for i, c := range p {
		if c.Tag == TagUtf8 && c.Text == text {
			return Index(i)
		}
	}
	return 0
}
