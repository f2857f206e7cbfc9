package ci

import (
	"strings"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/hotspot/heap"
)

// SeenObjects are the Java objects that a compiler held.
type SeenObjects struct {
	vm     *hotspot.VM
	heap   *heap.Heap
	byHeap map[core.Address]layout.Object // each one's ciObject
}

// A MissedClass is one that the compiler looked for in a loader, and did not find.
type MissedClass struct {
	Loader heap.Object
	Name   string
}

// factory is a ciObjectFactory. It has six lists of one size, or seven, then a number, a hash table of the
// objects, and their count. Only the first list and the last are exported.
type factory struct {
	layout.Object
	vm       *hotspot.VM
	heap     *heap.Heap
	listSize int64
}

const listsAfterMissed, objectBuckets = 3, 61

func (s *snapshot) factory() factory {
	f := factory{Object: s.Env.Follow("_factory", "ciObjectFactory"), vm: s.vm, heap: s.javaHeap()}
	lists := int64(6)
	if f.Has("_cached_init_state") {
		lists++
	}
	f.listSize = int64(f.AddressOf("_symbols")-f.AddressOf("_ci_metadata")) / (lists - 1)
	return f
}

func (f factory) objects() *SeenObjects {
	vm, word := f.vm, int64(f.vm.Image.PointerSize)
	seen := &SeenObjects{vm: vm, heap: f.heap, byHeap: map[core.Address]layout.Object{}}
	table := f.AddressOf("_symbols").Add(f.listSize + word)
	count := vm.Int(table.Add(objectBuckets*word), 4)
	// A node is an object and the next node, after what a debug build puts before the factory's arena too.
	header := int64(f.AddressOf("_ci_metadata")-f.Address) - word
	var nodes int64
	for _, first := range vm.Words(table, objectBuckets) {
		for node := core.Address(first); node != 0; node = vm.Pointer(node.Add(header + word)) {
			// A thread that was stopped while adding one has not counted it yet.
			if nodes++; nodes > count+1 {
				f.Reject("_symbols", "the table of objects after it holds more than the %d that it counts", count)
			}
			object := vm.At("ciObject", vm.Pointer(node.Add(header)))
			object.Through("_handle", func() {
				if held := seen.objectOf(object); !held.IsNull() {
					held.Class().IsArray()
					seen.byHeap[held.Address] = object
				}
			})
		}
	}
	if nodes < count {
		f.Reject("_symbols", "the table of objects after it holds %d, and counts %d", nodes, count)
	}
	return seen
}

func (f factory) missedClasses() []MissedClass {
	list := f.AddressOf("_symbols").Add(-listsAfterMissed * f.listSize)
	if strings.HasSuffix(f.Field("_ci_metadata").CType, "*") {
		list = f.vm.Pointer(list)
	}
	var missed []MissedClass
	for _, at := range f.vm.GrowablePointers(list) {
		class := f.vm.At("ciKlass", at)
		class.Through("_name", func() {
			name := f.vm.Symbol(class.Follow("_name", "ciSymbol").Pointer("_symbol"))
			if !strings.HasPrefix(name, "[") {
				loader := f.heap.Local(f.vm.At("ciInstanceKlass", at).Pointer("_loader"))
				missed = append(missed, MissedClass{Loader: loader, Name: name})
			}
		})
	}
	return missed
}

func (s *SeenObjects) objectOf(ciObject layout.Object) heap.Object {
	return s.heap.Local(ciObject.Pointer("_handle"))
}

// Has reports whether the compiler held an object.
func (s *SeenObjects) Has(object heap.Object) bool {
	_, held := s.byHeap[object.Address]
	return held
}

// ListsReads reports whether the compiler noted each value that it read, as from JDK 21 on.
func (s *SeenObjects) ListsReads() bool { return s.vm.Has("ciObject::_constant_values") }

// A Read is a value as the compiler read it, which the heap may no longer hold.
type Read struct {
	objects *SeenObjects
	// Address is that of a number. One of fewer than four bytes is widened to four.
	Address core.Address
}

// Object returns the value of a reference.
func (r Read) Object() heap.Object {
	return r.objects.objectOf(r.objects.vm.At("ciObject", r.objects.vm.Pointer(r.Address)))
}

// Reads returns what the compiler read from an object, by a field's offset or an element's index.
// A class's static fields are in its mirror. It does not touch the values themselves.
func (s *SeenObjects) Reads(object heap.Object) map[int64]Read {
	const mostReads = 1 << 20
	held, seen := s.byHeap[object.Address]
	if !seen || !s.ListsReads() || held.Pointer("_constant_values") == 0 {
		return nil
	}
	reads := map[int64]Read{}
	held.Through("_constant_values", func() {
		list := held.Follow("_constant_values", "GrowableArray")
		first := list.Follow("_data", "ciObject::ConstantValue")
		for i := range list.Count("_len", mostReads) {
			value := first.Index(i)
			value.Uint("_type") // which has a range, and so checks the layout
			reads[value.Int("_off")] = Read{objects: s, Address: value.AddressOf("_value")}
		}
	})
	return reads
}
