// Package codecache reads the code that a dead JVM generated: which method a pc is in, what that
// method inlined, and the Java frames of a stack.
//
// Call everything inside [layout.Try].
package codecache

import (
	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/hotspot"
)

// Cache is a VM's code cache.
type Cache struct {
	vm    *hotspot.VM
	heaps []codeHeap
}

// A codeHeap is a run of blocks, each a whole number of segments, with a map that leads from any
// segment to the start of its block.
type codeHeap struct {
	low, high, segmentMap core.Address
	segmentShift          int
}

// Open finds the code cache. It is empty if the VM died before making one.
func Open(vm *hotspot.VM) *Cache {
	var heaps []core.Address
	if statics := vm.Statics("CodeCache"); !vm.Provides("CodeCache::_heaps") {
		heaps = []core.Address{statics.Pointer("_heap")}
	} else if list := statics.Pointer("_heaps"); list != 0 {
		heaps = vm.GrowablePointers(list)
	}
	const maxHeaps, maxShift = 16, 16
	c := &Cache{vm: vm}
	for _, at := range heaps[:min(len(heaps), maxHeaps)] {
		heap := vm.At("CodeHeap", at)
		memory := heap.Embedded("_memory", "VirtualSpace")
		c.heaps = append(c.heaps, codeHeap{
			low: memory.Pointer("_low"), high: memory.Pointer("_high"),
			segmentMap:   heap.Embedded("_segmap", "VirtualSpace").Pointer("_low"),
			segmentShift: heap.Count("_log2_segment_size", maxShift),
		})
	}
	return c
}

// Contains reports whether an address lies in the cache.
func (c *Cache) Contains(pc core.Address) bool { return c.heapAt(pc) != nil }

func (c *Cache) heapAt(pc core.Address) *codeHeap {
	for i := range c.heaps {
		if h := &c.heaps[i]; h.low <= pc && pc < h.high {
			return h
		}
	}
	return nil
}

// A Blob is one piece of generated code.
type Blob struct {
	vm *hotspot.VM
	layout.Object
}

// BlobAt returns the blob that holds a pc.
func (c *Cache) BlobAt(pc core.Address) (Blob, bool) {
	const free = 255
	h := c.heapAt(pc)
	if h == nil {
		return Blob{}, false
	}
	segment := int64(pc-h.low) >> h.segmentShift
	for segment >= 0 {
		switch back := c.vm.Uint(h.segmentMap.Add(segment), 1); back {
		case free:
			return Blob{}, false
		case 0:
			return c.blobIn(h.low.Add(segment << h.segmentShift))
		default:
			segment -= int64(back)
		}
	}
	return Blob{}, false
}

func (c *Cache) header(block core.Address) layout.Object {
	return c.vm.At("HeapBlock", block).Embedded("_header", "HeapBlock::Header")
}

func (c *Cache) blobIn(block core.Address) (Blob, bool) {
	return Blob{c.vm, c.vm.At("CodeBlob", c.vm.At("HeapBlock", block).End())}, c.header(block).Bool("_used")
}

// CompiledAt returns the compiled method that holds a pc.
func (c *Cache) CompiledAt(pc core.Address) (NMethod, bool) {
	blob, ok := c.BlobAt(pc)
	if !ok {
		return NMethod{}, false
	}
	return blob.NMethod()
}

// Compiled returns the compiled method with a compile id, if its code is still in the cache.
func (c *Cache) Compiled(id int) (NMethod, bool) {
	for _, h := range c.heaps {
		for block := h.low; block < h.high; {
			header := c.header(block)
			segments := header.Count("_length", int(h.high-block)>>h.segmentShift)
			if segments == 0 {
				break // committed, but never yet allocated
			}
			if blob, used := c.blobIn(block); used {
				if n, ok := blob.NMethod(); ok && n.ID() == id {
					return n, true
				}
			}
			block = block.Add(int64(segments) << h.segmentShift)
		}
	}
	return NMethod{}, false
}

// Name returns the blob's kind or purpose, such as "nmethod" or "Interpreter".
func (b Blob) Name() string {
	const limit = 256
	return b.vm.Text(b.Pointer("_name"), limit)
}

// CodeStart returns the address of the first instruction.
func (b Blob) CodeStart() core.Address {
	if b.vm.Provides("CodeBlob::_code_begin") {
		return b.Pointer("_code_begin")
	}
	return b.offset("_code_offset")
}

// offset returns the address that a field gives as a distance from the blob's start.
func (b Blob) offset(field string) core.Address { return b.Address.Add(b.Int(field)) }

// NMethod returns the blob as a compiled Java method or the wrapper of a native one, if it is either.
func (b Blob) NMethod() (NMethod, bool) {
	name := b.Name()
	native := name == "native nmethod"
	return NMethod{Blob{b.vm, b.vm.At("nmethod", b.Address)}, native}, native || name == "nmethod"
}
