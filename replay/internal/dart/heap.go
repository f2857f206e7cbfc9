package dart

import (
	"encoding/binary"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
)

// A value is a word of the Dart heap: a small integer (Smi) or a tagged pointer.
type value uint32

const (
	heapObjectTag = 1
	// Old objects lie at multiples of this, and young ones halfway between.
	objectAlignment = 8
)

// tagged returns the pointer to the object at an address.
func tagged(object core.Address) value { return value(object) + heapObjectTag }

func (v value) isSmi() bool           { return v&heapObjectTag == 0 }
func (v value) smi() int32            { return int32(v) >> 1 }
func (v value) isObject() bool        { return v%wordSize == heapObjectTag && v != heapObjectTag }
func (v value) isOld() bool           { return v.isObject() && v%objectAlignment == heapObjectTag }
func (v value) address() core.Address { return core.Address(v - heapObjectTag) }

// tags is the first word of every object.
type tags uint32

// A classID says what an object is. No object has the id 0.
type classID uint16

func (t tags) class() classID { return classID(t >> 16) }

// size returns the object's size, or 0 if that is too large for the tags.
func (t tags) size() int64 { return int64(t>>8&0xff) * objectAlignment }

// A kind is a class of the VM's own objects.
type kind struct {
	id    classID // 0 if this release has no such class
	model layout.Object
}

func (k *kind) at(v value) layout.Object { return k.model.At(v.address()) }

func (k *kind) offset(field string) int64 { return int64(k.model.AddressOf(field)) }

// A heap reads objects as one row of the layout data describes them. Call its methods inside
// [layout.Try].
type heap struct {
	*layout.Reader
	releases []string

	code, instructions, objectPool, array kind
	function, class, patchClass           kind
	oneByteString, twoByteString          kind

	arrayPerFunction bool // rather than an array per counter
	sizeMask         uint64
	// Offsets: in a Code, for the scan, and of the first word that a pool and an array hold.
	instructionsOffset, ownerOffset int64
	poolData, arrayData             int64
}

func newHeap(image *core.Image, row layout.Row) *heap {
	r := &layout.Reader{DB: row.DB, Image: image}
	kindOf := func(class, typeName string) kind {
		k := kind{model: r.At(typeName, 0)}
		if name := "k" + class + "Cid"; r.Has(name) {
			k.id = classID(r.Constant(name))
		}
		return k
	}
	h := &heap{
		Reader: r, releases: row.Releases,
		code: kindOf("Code", "Code"), instructions: kindOf("Instructions", "Instructions"),
		objectPool: kindOf("ObjectPool", "ObjectPool"), array: kindOf("Array", "Array"),
		function: kindOf("Function", "Function"), class: kindOf("Class", "Class"),
		patchClass:    kindOf("PatchClass", "PatchClass"),
		oneByteString: kindOf("OneByteString", "String"), twoByteString: kindOf("TwoByteString", "String"),
		arrayPerFunction: r.Is("counter_array_per_function"), sizeMask: uint64(r.Constant("instructions_size_mask")),
	}
	h.instructionsOffset, h.ownerOffset = h.code.offset("instructions"), h.code.offset("owner")
	h.poolData, h.arrayData = h.array.offset("data"), h.array.offset("data")
	if h.objectPool.id != 0 {
		h.poolData = h.objectPool.offset("data")
	}
	return h
}

func field(o layout.Object, name string) value { return value(o.Pointer(name)) }

func (h *heap) valueAt(at core.Address) value {
	return value(binary.LittleEndian.Uint32(h.Bytes(at, wordSize)))
}

func (h *heap) tags(v value) tags { return tags(h.valueAt(v.address())) }

// is reports whether v points to an object of a kind.
func (h *heap) is(v value, k *kind) bool {
	return v.isObject() && k.id != 0 && h.tags(v).class() == k.id
}

// peek returns the word at an address, or 0 if it is absent. A packed core does not keep it.
func (h *heap) peek(at core.Address) value {
	b, err := h.Image.Peek(at, wordSize)
	if err != nil {
		return 0
	}
	return value(binary.LittleEndian.Uint32(b))
}

// leadsTo reports whether the word at an address points to an old object of a kind. It is for
// memory that may be anything: it never fails, and leaves nothing in a packed core.
func (h *heap) leadsTo(at core.Address, k *kind) bool {
	v := h.peek(at)
	return v.isOld() && tags(h.peek(v.address())).class() == k.id
}
