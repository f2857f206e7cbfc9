package hotspot

import (
	"iter"

	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/java/classfile"
)

// CallSite is a linked invokedynamic, or a linked call of a method handle.
type CallSite struct {
	Method    Method
	BCI       int
	Dynamic   bool   // invokedynamic
	PoolIndex int    // of the call's constant
	Adapter   Method // what the site really calls
	Appendix  int    // the index of its extra argument among the pool's resolved references, or -1
}

// CallSites yields the method's linked sites in order.
func (m Method) CallSites() iter.Seq[CallSite] {
	return func(yield func(CallSite) bool) {
		pool := m.Pool()
		for in, err := range classfile.Instructions(m.Code(), m.translate) {
			if err != nil {
				layout.Failf("the bytecode of %v: %w", m.Ref(), err)
			}
			var site CallSite
			switch {
			case in.Opcode == classfile.InvokeDynamic:
				index := int32(m.VM.Decode(in.Operands))
				site = pool.dynamicSite(int(max(index, ^index))) // complemented before JDK 23
			case in.Stored == classfile.InvokeHandle:
				site = pool.handleSite(int(m.VM.Decode(in.Operands)))
			}
			if site.Method, site.BCI = m, in.BCI; !site.Adapter.IsNull() && !yield(site) {
				return
			}
		}
	}
}

// translate is the [classfile.Translator] for the method's code, which may hold a debugger's breakpoints.
func (m Method) translate(bci int, stored classfile.Opcode) classfile.Opcode {
	if stored != classfile.Breakpoint {
		return stored.Original()
	}
	code := m.Const()
	for b := range Chain(m.Holder().Follow("_breakpoints", "BreakpointInfo"), "_next") {
		if b.Int("_bci") == int64(bci) && b.Uint("_name_index") == code.Uint("_name_index") && b.Uint("_signature_index") == code.Uint("_signature_index") {
			return classfile.Opcode(b.Uint("_orig_bytecode")).Original()
		}
	}
	return stored
}

// CallsAt reports whether the byte at a bci is that of a call.
func (m Method) CallsAt(bci int) bool {
	return bci >= 0 && bci < m.CodeSize() && m.translate(bci, classfile.Opcode(m.VM.Uint(m.Const().End().Add(int64(bci)), 1))).IsInvoke()
}

// MayHaveCallSites reports, without reading any code, whether a class with so many sites may have linked one.
func (p Pool) MayHaveCallSites(sites int) bool {
	if sites == 0 || !p.VM.Provides("ConstantPoolCache::_resolved_indy_entries") {
		return sites > 0
	}
	dynamic := p.VM.ArrayLength(p.Cache().Pointer("_resolved_indy_entries"))
	for i := range dynamic {
		if !p.dynamicSite(i).Adapter.IsNull() {
			return true
		}
	}
	return sites > dynamic
}

func (p Pool) dynamicSite(i int) CallSite {
	if !p.VM.Provides("ConstantPoolCache::_resolved_indy_entries") {
		return p.cachedSite(i, classfile.InvokeDynamic)
	}
	entry := p.entry("_resolved_indy_entries", "ResolvedIndyEntry", i)
	site := p.linkedSite(entry, true)
	if !site.Adapter.IsNull() && p.Tag(site.PoolIndex) != classfile.TagInvokeDynamic {
		entry.Reject("_cpool_index", "it is not that of an invokedynamic")
	}
	site.Dynamic = true
	return site
}

func (p Pool) handleSite(i int) CallSite {
	if !p.VM.Provides("ConstantPoolCache::_resolved_method_entries") {
		return p.cachedSite(i, classfile.InvokeHandle)
	}
	entry := p.entry("_resolved_method_entries", "ResolvedMethodEntry", i)
	site := p.linkedSite(entry, entry.Uint("_flags")>>p.VM.Constant("ResolvedMethodEntry::has_appendix_shift")&1 != 0)
	if linked := classfile.Opcode(entry.Uint("_bytecode1")) == classfile.InvokeHandle; linked == site.Adapter.IsNull() {
		entry.Disagree("_bytecode1", entry, "_method", "only one of the two says that the site is linked")
	}
	return site
}

func (p Pool) entry(array, typeName string, i int) layout.Object {
	return p.VM.At(typeName, p.VM.ArrayElement(p.Cache().Pointer(array), i, p.VM.SizeOf(typeName)))
}

func (p Pool) linkedSite(entry layout.Object, hasAppendix bool) CallSite {
	site := CallSite{Adapter: p.VM.MethodAt(entry.Pointer("_method")), Appendix: -1}
	if site.Adapter.IsNull() {
		return site
	}
	entry.Through("_method", func() { site.Adapter.Holder() })
	if site.PoolIndex = int(entry.Uint("_cpool_index")); hasAppendix {
		// Its place is after those of the constants, and there are no more sites than entries.
		site.Appendix = int(entry.Uint("_resolved_references_index"))
		if first := p.VM.ArrayLength(p.referenceField("_reference_map")); site.Appendix < first || site.Appendix >= first+p.Len()+p.VM.ArrayLength(p.Cache().Pointer("_resolved_indy_entries")) {
			entry.Reject("_resolved_references_index", "it holds %d, which is not the place of an appendix", site.Appendix)
		}
	}
	return site
}

// cachedSite reads the kind of entry that served all fields and calls before JDK 21 and 22.
func (p Pool) cachedSite(i int, op classfile.Opcode) CallSite {
	cache := p.Cache()
	if n := cache.Count("_length", maxElements); i >= n {
		layout.Failf("the pool cache at %v has %d entries, and no entry %d", cache.Address, n, i)
	}
	entry := p.VM.At("ConstantPoolCacheEntry", cache.End()).Index(i)
	indices := entry.Uint("_indices")
	if classfile.Opcode(indices>>16) != op {
		return CallSite{}
	}
	site := CallSite{Dynamic: op == classfile.InvokeDynamic, PoolIndex: int(uint16(indices)), Adapter: p.VM.MethodAt(entry.Pointer("_f1")), Appendix: -1}
	if entry.Uint("_flags")>>p.VM.Constant("ConstantPoolCacheEntry::has_appendix_shift")&1 != 0 {
		site.Appendix = int(entry.Uint("_f2"))
	}
	return site
}
