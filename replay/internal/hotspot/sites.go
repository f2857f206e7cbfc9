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
		for in := range m.instructions(m.Code()) {
			var site CallSite
			switch {
			case in.Opcode == classfile.InvokeDynamic:
				site = pool.dynamicSite(m.VM.cacheIndex(in))
			case in.Stored == classfile.InvokeHandle:
				site = pool.handleSite(m.VM.cacheIndex(in))
			}
			if site.Adapter.IsNull() {
				continue
			}
			site.Method, site.BCI = m, in.BCI
			if !yield(site) {
				return
			}
		}
	}
}

// MayHaveCallSites reports, without reading any code, whether a class with so many sites may have linked one.
func (p Pool) MayHaveCallSites(sites int) bool {
	if sites == 0 || !p.VM.Provides("ConstantPoolCache::_resolved_indy_entries") {
		return sites > 0
	}
	dynamic := p.dynamicEntries().length
	for i := range dynamic {
		if !p.dynamicSite(i).Adapter.IsNull() {
			return true
		}
	}
	return sites > dynamic
}

func (p Pool) dynamicSite(i int) CallSite {
	table := p.dynamicEntries()
	entry := table.entry(i)
	if table.shared {
		return p.sharedSite(entry, classfile.InvokeDynamic)
	}
	site := p.linkedSite(entry, true)
	if !site.Adapter.IsNull() && p.Tag(site.PoolIndex) != classfile.TagInvokeDynamic {
		entry.Reject("_cpool_index", "it is not that of an invokedynamic")
	}
	site.Dynamic = true
	return site
}

func (p Pool) handleSite(i int) CallSite {
	table := p.methodEntries()
	entry := table.entry(i)
	if table.shared {
		return p.sharedSite(entry, classfile.InvokeHandle)
	}
	site := p.linkedSite(entry, entry.Uint("_flags")>>p.VM.Constant("ResolvedMethodEntry::has_appendix_shift")&1 != 0)
	linked := classfile.Opcode(entry.Uint("_bytecode1")) == classfile.InvokeHandle
	if linked == site.Adapter.IsNull() {
		entry.Disagree("_bytecode1", entry, "_method", "only one of the two says that the site is linked")
	}
	return site
}

func (p Pool) linkedSite(entry layout.Object, hasAppendix bool) CallSite {
	site := CallSite{Adapter: p.VM.MethodAt(entry.Pointer("_method")), Appendix: -1}
	if site.Adapter.IsNull() {
		return site
	}
	entry.Through("_method", func() { site.Adapter.Holder() })
	site.PoolIndex = int(entry.Uint("_cpool_index"))
	if !hasAppendix {
		return site
	}
	// Its place is after those of the constants, and there are no more sites than entries.
	site.Appendix = int(entry.Uint("_resolved_references_index"))
	first := p.VM.ArrayLength(p.referenceField("_reference_map"))
	if site.Appendix < first || site.Appendix >= first+p.Len()+p.dynamicEntries().length {
		entry.Reject("_resolved_references_index", "it holds %d, which is not the place of an appendix", site.Appendix)
	}
	return site
}

// sharedSite reads the kind of entry that served all fields and calls before JDK 21 and 22.
func (p Pool) sharedSite(entry layout.Object, op classfile.Opcode) CallSite {
	indices := entry.Uint("_indices")
	if classfile.Opcode(indices>>16) != op {
		return CallSite{}
	}
	site := CallSite{
		Dynamic: op == classfile.InvokeDynamic, PoolIndex: int(uint16(indices)),
		Adapter: p.VM.MethodAt(entry.Pointer("_f1")), Appendix: -1,
	}
	if entry.Uint("_flags")>>p.VM.Constant("ConstantPoolCacheEntry::has_appendix_shift")&1 != 0 {
		site.Appendix = int(entry.Uint("_f2"))
	}
	return site
}
