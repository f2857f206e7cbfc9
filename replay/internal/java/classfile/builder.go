package classfile

import (
	"errors"
	"math"
)

// A HandleKind says what a method handle constant does with its target (section 5.4.3.5 of the specification).
type HandleKind Index

// The kinds of method handle.
const (
	RefGetField HandleKind = iota + 1
	RefGetStatic
	RefPutField
	RefPutStatic
	RefInvokeVirtual
	RefInvokeStatic
	RefInvokeSpecial
	RefNewInvokeSpecial
	RefInvokeInterface
)

// ErrPoolFull reports that a class needs more constants than a class file can hold.
var ErrPoolFull = errors.New("its constant pool is full")

// A PoolBuilder appends constants to a pool, each only once. Of the constants that were there before it reuses
// only text, since a VM keeps a state of resolution for each of the others.
type PoolBuilder struct {
	pool  *Pool
	known map[Constant]Index
	err   error
}

// NewPoolBuilder returns a builder that adds to pool, which may be empty.
func NewPoolBuilder(pool *Pool) *PoolBuilder {
	if len(*pool) == 0 {
		*pool = Pool{{}}
	}
	b := &PoolBuilder{pool: pool, known: map[Constant]Index{}}
	for i, c := range *pool {
		if c.Tag == TagUtf8 && b.known[c] == 0 {
			b.known[c] = Index(i)
		}
	}
	return b
}

// Err returns [ErrPoolFull] if some constant did not fit. The builder gave 0 as its index.
func (b *PoolBuilder) Err() error { return b.err }

// Add returns the index of a constant.
func (b *PoolBuilder) Add(c Constant) Index {
	if i, ok := b.known[c]; ok {
		return i
	}
	slots := []Constant{c}
	if c.Tag == TagLong || c.Tag == TagDouble {
		slots = append(slots, Constant{})
	}
	if len(*b.pool)+len(slots) > math.MaxUint16 {
		b.err = ErrPoolFull
		return 0
	}
	b.known[c] = Index(len(*b.pool))
	*b.pool = append(*b.pool, slots...)
	return b.known[c]
}

// Text returns the index of a Utf8 constant, whose text is given in modified UTF-8.
func (b *PoolBuilder) Text(text string) Index { return b.Add(Constant{Tag: TagUtf8, Text: text}) }

// Named returns the index of a constant that holds one text: a class, a string or a method type.
func (b *PoolBuilder) Named(tag Tag, text string) Index {
	return b.Add(Constant{Tag: tag, First: b.Text(text)})
}

// Class returns the index of a class constant.
func (b *PoolBuilder) Class(name string) Index { return b.Named(TagClass, name) }

// NameAndType returns the index of a NameAndType constant.
func (b *PoolBuilder) NameAndType(name, descriptor string) Index {
	return b.Add(Constant{Tag: TagNameAndType, First: b.Text(name), Second: b.Text(descriptor)})
}

// Reference returns the index of a field, method or interface method constant.
func (b *PoolBuilder) Reference(tag Tag, r Reference) Index {
	return b.Add(Constant{Tag: tag, First: b.Class(r.Class), Second: b.NameAndType(r.Name, r.Descriptor)})
}

// Handle returns the index of a method handle constant, given that of its field or method.
func (b *PoolBuilder) Handle(kind HandleKind, target Index) Index {
	return b.Add(Constant{Tag: TagMethodHandle, First: Index(kind), Second: target})
}
