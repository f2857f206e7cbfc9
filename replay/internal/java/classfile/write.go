package classfile

import "encoding/binary"

// AppendU2 appends big-endian 16-bit values.
func AppendU2[T ~uint16](b []byte, values ...T) []byte {
	for _, v := range values {
		b = binary.BigEndian.AppendUint16(b, uint16(v))
	}
	return b
}

// AppendList appends a count and then the indices, which is the body of several attributes.
func AppendList(b []byte, indices []Index) []byte {
	return AppendU2(AppendU2(b, uint16(len(indices))), indices...)
}

func appendSized(b, body []byte) []byte {
	return append(binary.BigEndian.AppendUint32(b, uint32(len(body))), body...)
}

// Bytes returns the class file. Every list must have fewer than 65536 items.
func (c *Class) Bytes() []byte {
	b := binary.BigEndian.AppendUint32(make([]byte, 0, 32*len(c.Pool)), magic)
	b = AppendU2(b, c.Minor, c.Major, uint16(len(c.Pool)))
	for _, constant := range c.Pool {
		b = constant.append(b)
	}
	b = AppendU2(b, Index(c.Access), c.This, c.Super)
	b = AppendList(b, c.Interfaces)
	for _, members := range [][]Member{c.Fields, c.Methods} {
		b = AppendU2(b, uint16(len(members)))
		for _, m := range members {
			b = m.Attributes.Append(AppendU2(b, Index(m.Access), m.Name, m.Descriptor))
		}
	}
	return c.Attributes.Append(b)
}

func (c Constant) append(b []byte) []byte {
	if c.Tag == TagNone {
		return b
	}
	b = append(b, byte(c.Tag))
	switch c.Tag {
	case TagUtf8:
		return append(AppendU2(b, uint16(len(c.Text))), c.Text...)
	case TagInteger, TagFloat:
		return binary.BigEndian.AppendUint32(b, uint32(c.Bits))
	case TagLong, TagDouble:
		return binary.BigEndian.AppendUint64(b, c.Bits)
	case TagClass, TagString, TagMethodType, TagModule, TagPackage:
		return AppendU2(b, c.First)
	case TagMethodHandle:
		return AppendU2(append(b, byte(c.First)), c.Second)
	default:
		return AppendU2(b, c.First, c.Second)
	}
}

// Append appends the count and the attributes.
func (as Attributes) Append(b []byte) []byte {
	b = AppendU2(b, uint16(len(as)))
	for _, a := range as {
		b = appendSized(AppendU2(b, a.Name), a.Body)
	}
	return b
}

// Bytes returns the body of the Code attribute.
func (c *Code) Bytes() []byte {
	b := appendSized(AppendU2(nil, c.MaxStack, c.MaxLocals), c.Bytecode)
	b = AppendU2(b, uint16(len(c.Handlers)))
	for _, h := range c.Handlers {
		b = AppendU2(b, h.Start, h.End, h.Target, uint16(h.Catches))
	}
	return c.Attributes.Append(b)
}
