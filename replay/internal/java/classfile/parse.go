package classfile

import (
	"encoding/binary"
	"errors"
	"fmt"
)

const magic = 0xCAFEBABE

// cursor reads flat big-endian data. It keeps its first error, after which reads give zero.
type cursor struct {
	data []byte
	at   int
	err  error
}

func (r *cursor) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("byte %d: %s", r.at, fmt.Sprintf(format, args...))
	}
}

func (r *cursor) bytes(n uint32) []byte {
	if uint64(n) > uint64(len(r.data)-r.at) {
		r.fail("cut off: %d bytes needed, %d left", n, len(r.data)-r.at)
	}
	if r.err != nil {
		return nil
	}
	start := r.at
	r.at += int(n)
	return r.data[start:r.at:r.at]
}

func (r *cursor) uint(width uint32) uint64 {
	var padded [8]byte
	copy(padded[8-width:], r.bytes(width))
	return binary.BigEndian.Uint64(padded[:])
}

func (r *cursor) u2() uint16   { return uint16(r.uint(2)) }
func (r *cursor) u4() uint32   { return uint32(r.uint(4)) }
func (r *cursor) index() Index { return Index(r.u2()) }

// finish returns the first error; unread bytes are one.
func (r *cursor) finish(what string) error {
	if r.at < len(r.data) {
		r.fail("%d bytes too many", len(r.data)-r.at)
	}
	if r.err != nil {
		return fmt.Errorf("bad %s: %w", what, r.err)
	}
	return nil
}

// list reads a count and then the items. It grows as it reads, so a false count costs nothing.
func list[T any](r *cursor, item func() T) []T {
	var items []T
	for n := r.u2(); n > 0 && r.err == nil; n-- {
		items = append(items, item())
	}
	return items
}

// Parse decodes a class file. It checks the structure, not what the indices point to. The result
// shares memory with data.
func Parse(data []byte) (*Class, error) {
	r := &cursor{data: data}
	if r.u4() != magic {
		return nil, errors.New("not a class file")
	}
	c := &Class{
		Minor: r.u2(), Major: r.u2(), Pool: r.pool(), Access: Access(r.u2()), This: r.index(), Super: r.index(),
		Interfaces: list(r, r.index), Fields: list(r, r.member), Methods: list(r, r.member), Attributes: r.attributes(),
	}
	if err := r.finish("class file"); err != nil {
		return nil, err
	}
	return c, nil
}

func (r *cursor) pool() Pool {
	length := int(r.u2())
	pool := Pool{{}}
	for len(pool) < length && r.err == nil {
		c := r.constant()
		pool = append(pool, c)
		if c.Tag == TagLong || c.Tag == TagDouble {
			pool = append(pool, Constant{})
		}
	}
	if len(pool) != length {
		r.fail("the constant pool has %d slots, not %d", len(pool), length)
	}
	return pool
}

func (r *cursor) constant() Constant {
	c := Constant{Tag: Tag(r.uint(1))}
	switch c.Tag {
	case TagUtf8:
		c.Text = string(r.bytes(uint32(r.u2())))
	case TagInteger, TagFloat:
		c.Bits = r.uint(4)
	case TagLong, TagDouble:
		c.Bits = r.uint(8)
	case TagClass, TagString, TagMethodType, TagModule, TagPackage:
		c.First = r.index()
	case TagMethodHandle:
		c.First, c.Second = Index(r.uint(1)), r.index()
	case TagFieldref, TagMethodref, TagInterfaceMethodref, TagNameAndType, TagDynamic, TagInvokeDynamic:
		c.First, c.Second = r.index(), r.index()
	default:
		r.fail("unknown constant tag %d", c.Tag)
	}
	return c
}

func (r *cursor) member() Member {
	return Member{Access: Access(r.u2()), Name: r.index(), Descriptor: r.index(), Attributes: r.attributes()}
}

func (r *cursor) attributes() Attributes {
	return list(r, func() Attribute { return Attribute{r.index(), r.bytes(r.u4())} })
}

// Code decodes the body of one of the class's methods. It is nil for an abstract or native one.
func (c *Class) Code(method *Member) (*Code, error) {
	body, ok := method.Attributes.Find(c.Pool, "Code")
	if !ok {
		return nil, nil
	}
	r := &cursor{data: body}
	code := r.code()
	return code, r.finish("Code attribute")
}

func (r *cursor) code() *Code {
	return &Code{
		MaxStack: r.u2(), MaxLocals: r.u2(), Bytecode: r.bytes(r.u4()),
		Handlers: list(r, func() Handler {
			return Handler{Start: r.u2(), End: r.u2(), Target: r.u2(), Catches: r.index()}
		}),
		Attributes: r.attributes(),
	}
}

// Bootstraps decodes the BootstrapMethods attribute. Constant.First of a dynamic constant or call
// site is a position in the result, which the caller must check.
func (c *Class) Bootstraps() ([]Bootstrap, error) {
	body, ok := c.Attributes.Find(c.Pool, "BootstrapMethods")
	if !ok {
		return nil, nil
	}
	r := &cursor{data: body}
	rows := list(r, func() Bootstrap { return Bootstrap{r.index(), list(r, r.index)} })
	return rows, r.finish("BootstrapMethods attribute")
}
