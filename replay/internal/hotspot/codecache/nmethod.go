package codecache

import (
	"cmp"
	"slices"
	"sort"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/hotspot"
)

const (
	maxPositions   = 1 << 20
	maxInlineDepth = 1 << 10
)

// An NMethod is the machine code of one compilation.
type NMethod struct {
	Blob
	Native bool // it only wraps a native method
}

// Method returns the method that was compiled. It is null once the method's class has been unloaded.
func (n NMethod) Method() hotspot.Method { return n.vm.MethodAt(n.Pointer("_method")) }

// ID returns the compile id.
func (n NMethod) ID() int { return int(n.Int("_compile_id")) }

// Level returns the tier: 1 to 3 for C1, 4 for C2.
func (n NMethod) Level() int { return int(n.Int("_comp_level")) }

// EntryBCI returns where an on-stack replacement enters the method, or -1.
func (n NMethod) EntryBCI() int { return int(n.Int("_entry_bci")) }

// A Scope is a position in the bytecode.
type Scope struct {
	Method hotspot.Method
	BCI    int // -1 on entry, or if it is not known
}

// debugInfo locates the tables that map pcs to scopes.
type debugInfo struct {
	vm                *hotspot.VM
	positions         layout.Object // the first PcDesc
	count             int
	scopes, scopesEnd core.Address
	metadata          core.Address
}

func (n NMethod) debugInfo() debugInfo {
	d := debugInfo{vm: n.vm}
	var start, end core.Address
	if n.vm.Provides("nmethod::_immutable_data") { // since JDK 23 the tables lie outside the code cache
		data := n.Pointer("_immutable_data")
		start, d.scopes = data.Add(n.Int("_scopes_pcs_offset")), data.Add(n.Int("_scopes_data_offset"))
		end, d.scopesEnd = d.scopes, data.Add(n.Int("_immutable_data_size"))
		if n.vm.Provides("nmethod::_mutable_data") {
			d.metadata = n.Pointer("_mutable_data").Add(n.Int("_relocation_size"))
		} else {
			d.metadata = n.offset("_data_offset") + core.Address(n.Uint("_metadata_offset"))
		}
	} else {
		start, end = n.offset("_scopes_pcs_offset"), n.offset("_dependencies_offset")
		d.metadata = n.offset("_metadata_offset")
		d.scopesEnd = start
		if n.vm.Provides("nmethod::_scopes_data_begin") {
			d.scopes = n.Pointer("_scopes_data_begin")
		} else {
			d.scopes = n.offset("_scopes_data_offset")
		}
	}
	d.positions, d.count = n.vm.At("PcDesc", start), int(int64(end-start)/n.vm.SizeOf("PcDesc"))
	if d.count < 0 || d.count > maxPositions {
		n.Reject("_scopes_pcs_offset", "it gives %d recorded pcs", d.count)
	}
	return d
}

// numbers returns a stream that holds at least count numbers from an offset on.
func (d debugInfo) numbers(offset int64, count int) hotspot.Varints {
	const longest = 5
	at := d.scopes.Add(offset)
	if offset < 0 || at >= d.scopesEnd {
		layout.Failf("the debug information at %v has no scope at %d", d.scopes, offset)
	}
	return d.vm.Varints(d.vm.Bytes(at, min(count*longest, int(d.scopesEnd-at))))
}

func (d debugInfo) pcOffset(position int) int {
	return int(d.positions.Index(position).Int("_pc_offset"))
}

// search returns the first position that covers an offset in the code. A record marks the end of its instruction.
func (d debugInfo) search(offset int, returnAddress bool) int {
	return sort.Search(d.count, func(i int) bool {
		return d.pcOffset(i) > offset || returnAddress && d.pcOffset(i) == offset
	})
}

// scope decodes the scope at an offset, and returns the offset of its caller's, or 0.
func (d debugInfo) scope(offset int64) (s Scope, caller int64) {
	numbers := d.numbers(offset, 3)
	caller, index := int64(numbers.Next()), int64(numbers.Next())
	// A caller is written before its callees, so this also rules out a cycle.
	if caller >= offset || index == 0 {
		layout.Failf("the scope at %v is damaged", d.scopes.Add(offset))
	}
	method := d.vm.Pointer(d.metadata.Add((index - 1) * int64(d.vm.Image.PointerSize)))
	return Scope{d.vm.MethodAt(method), int(numbers.Next()) - 1}, caller
}

// chain returns the scopes of a position, innermost first.
func (d debugInfo) chain(position int) []Scope {
	var scopes []Scope
	for offset := d.positions.Index(position).Int("_scope_decode_offset"); offset != 0; {
		if len(scopes) == maxInlineDepth {
			layout.Failf("the debug information at %v nests more than %d calls", d.scopes, maxInlineDepth)
		}
		var s Scope
		s, offset = d.scope(offset)
		scopes = append(scopes, s)
	}
	return scopes
}

// ScopesAt returns where a pc is in the bytecode, innermost call first. The compiler records this for
// return addresses, and under -XX:+DebugNonSafepoints for most instructions. For any other pc the
// next record, or else the last, stands in, and distance says how many bytes of code away it is.
func (n NMethod) ScopesAt(pc core.Address, returnAddress bool) (scopes []Scope, distance int) {
	if n.Native {
		return []Scope{{n.Method(), -1}}, 0
	}
	d, offset := n.debugInfo(), int(pc-n.CodeStart())
	next := d.search(offset, returnAddress)
	for i := next; i < d.count; i++ {
		if scopes := d.chain(i); scopes != nil {
			if !returnAddress && i == next && n.vm.BoolFlag("DebugNonSafepoints") {
				return scopes, 0
			}
			return scopes, d.pcOffset(i) - offset
		}
	}
	for i := next - 1; i >= 0; i-- {
		if scopes := d.chain(i); scopes != nil {
			return scopes, max(1, offset-d.pcOffset(i))
		}
	}
	return []Scope{{n.Method(), -1}}, 0
}

// An Inlined is a node of the tree of methods that one compilation took in.
type Inlined struct {
	Method  hotspot.Method
	BCI     int // of the call in its parent; -1 at the root
	Callees []*Inlined

	// Stops holds the bcis in Method at which the code calls out, traps or polls.
	Stops map[int]bool
}

// InlineTree merges the scopes of every recorded pc, with callees in the order of their bcis.
// A callee that left no safepoint, call or trap in the code is not among them.
func (n NMethod) InlineTree() *Inlined {
	root := &Inlined{Method: n.Method(), BCI: -1, Stops: map[int]bool{}}
	if n.Native {
		return root
	}
	d := n.debugInfo()
	for i := range d.count {
		scopes, node := d.chain(i), root
		for depth := len(scopes) - 1; depth > 0; depth-- {
			node = node.callee(scopes[depth].BCI, scopes[depth-1].Method)
		}
		if len(scopes) > 0 {
			node.Stops[scopes[0].BCI] = true
		}
	}
	return root
}

// callee finds or adds the node for a call.
func (t *Inlined) callee(bci int, method hotspot.Method) *Inlined {
	at, _ := slices.BinarySearchFunc(t.Callees, bci, func(c *Inlined, bci int) int { return cmp.Compare(c.BCI, bci) })
	for ; at < len(t.Callees) && t.Callees[at].BCI == bci; at++ {
		if t.Callees[at].Method == method {
			return t.Callees[at]
		}
	}
	t.Callees = slices.Insert(t.Callees, at, &Inlined{Method: method, BCI: bci, Stops: map[int]bool{}})
	return t.Callees[at]
}
