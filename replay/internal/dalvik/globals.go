package dalvik

import (
	"debug/elf"
	"iter"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
)

const (
	queueSlots = 100
	// maxTableSize is what the 16-bit links between entries can reach.
	maxTableSize = 1 << 16
	// thumbBit is set in the address of Thumb code.
	thumbBit = 1
)

// An orderKind says what the compiler thread is asked to do.
type orderKind uint32

const (
	noOrder orderKind = iota
	methodOrder
	traceOrder
	debugTraceOrder
	profileModeOrder
)

// An order is a slot of the compiler's queue.
type order struct {
	slot int
	kind orderKind
	pc   core.Address // of the trace's first instruction; may be 0
	info core.Address // the description, for a trace
}

func (o order) isTrace() bool { return o.kind == traceOrder || o.kind == debugTraceOrder }

// globals is gDvmJit, as one build lays it out. Call its methods inside [layout.Try].
type globals struct {
	*build
	object layout.Object
}

func (b *build) globalsAt(at core.Address) globals { return globals{b, b.At("DvmJitGlobals", at)} }

// order returns the slot that is n places behind the head of the queue.
func (g globals) order(n int) order {
	slot := (int(g.object.Uint("compilerWorkDequeueIndex")) + n) % queueSlots
	object := g.At(g.globals, g.object.Address).Embedded("compilerWorkQueue", "CompilerWorkOrder").Index(slot)
	return order{
		slot: slot, kind: orderKind(object.Uint("kind")), pc: object.Pointer("pc"), info: object.Pointer("info"),
	}
}

func (g globals) queueLength() int { return int(g.object.Uint("compilerQueueLength")) }

// lastDequeued returns the slot that the compiler took last. Taking it clears only its kind.
func (g globals) lastDequeued() (order, bool) {
	o := g.order(queueSlots - 1)
	return o, g.queueLength() < queueSlots && o.kind == noOrder && o.info != 0
}

// An entry of the JIT's table leads from bytecode to its translation.
type entry struct {
	pc, code core.Address
}

// entries yields the entries whose translation holds a description.
func (g globals) entries() iter.Seq[entry] {
	return func(yield func(entry) bool) {
		table := g.object.Follow("pJitEntryTable", "JitEntry")
		if table.IsNull() {
			return
		}
		// The templates come first, and among them the stub that means "interpret this".
		templatesEnd := g.object.Pointer("codeCache").Add(int64(g.object.Uint("templateSize")))
		for i := range g.object.Count("jitTableSize", maxTableSize) {
			object := table.Index(i)
			e := entry{object.Pointer("dPC"), object.Pointer("codeAddress") &^ thumbBit}
			wholeMethod := g.bits(object.Uint("info"), "isMethodEntry") != 0
			if e.pc != 0 && e.code != 0 && e.code >= templatesEnd && !wholeMethod && !yield(e) {
				return
			}
		}
	}
}

// cacheEnd returns where the used part of the code cache ends.
func (g globals) cacheEnd() core.Address {
	return g.object.Pointer("codeCache").Add(int64(g.object.Uint("codeCacheByteUsed")))
}

// header returns the words just before a translation's code.
func (g globals) header(e entry) layout.Object {
	name := "ArmTranslation"
	if g.Image.Machine == elf.EM_MIPS {
		name = "MipsTranslation"
	}
	return g.At(name, e.code).Index(-1)
}

// tail returns where a translation's code ends, and where its description lies.
func (g globals) tail(e entry) (codeEnd, description core.Address) {
	header := g.header(e)
	codeEnd = header.AddressOf("chainCellOffset").Add(int64(header.Uint("chainCellOffset")))
	return codeEnd, codeEnd.Add(g.SizeOf("ChainCellCounts"))
}

// profiling reports whether translations were counting their runs.
func (g globals) profiling() bool {
	if g.object.Has("profile") {
		return g.object.Bool("profile")
	}
	return g.object.Int("profileMode") >= g.Constant("kTraceProfilingContinuous")
}

// count returns how often a translation ran. With profiling off, only a count left from
// earlier says anything.
func (g globals) count(e entry) (runs uint32, known bool) {
	header, profiling := g.header(e), g.profiling()
	if g.object.Has("profile") {
		// This release keeps the count in the header, and has no room for it unless it profiles.
		if !profiling || !header.Has("count") {
			return 0, false
		}
		return uint32(header.Uint("count")), true
	}
	counter := header.Pointer("countAddress")
	if counter == 0 {
		return 0, false
	}
	count, err := layout.Get(func() uint64 { return g.Uint(counter, wordSize) })
	if err != nil && profiling {
		layout.Fail(err)
	}
	return uint32(count), profiling || count != 0
}
