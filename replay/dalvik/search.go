package dalvik

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
)

const (
	// maxCandidates bounds the places that pass for gDvmJit's first fields. A process has one.
	maxCandidates = 256
	// probedEntries is how many translations are tried to tell the version.
	probedEntries = 16
	// A code cache is at least a page, and profileMode has four values.
	minCacheSize    = 4096
	lastProfileMode = 3

	// What a build scores for each sign that it fits.
	slotPoints        = 1
	modePoints        = 2
	descriptionPoints = 2 * queueSlots
	sizePoints        = 1 << 20
)

var errAmbiguous = errors.New("too many places in the image pass for gDvmJit; give --sysroot a folder that holds libdvm.so, or use --at")

// A candidate is a place that may be gDvmJit, read as one build.
type candidate struct {
	globals
	score int
}

// search finds gDvmJit and the build that fits it best.
func search(builds []*build) (globals, Version, error) {
	image := builds[0].Image
	if image.Machine != elf.EM_ARM && image.Machine != elf.EM_MIPS {
		return globals{}, Version{}, unsupported(image)
	}
	candidates, err := layout.Get(func() []candidate {
		if found := bySymbol(builds); found != nil {
			return found
		}
		return byScan(builds)
	})
	if err != nil {
		return globals{}, Version{}, err
	}
	if len(candidates) == 0 {
		return globals{}, Version{}, fmt.Errorf("%w: nothing in the image passes for gDvmJit. If you know a description's address, give it to `replay traces --at`", ErrNotFound)
	}
	best := slices.MaxFunc(candidates, func(a, b candidate) int { return a.score - b.score })
	tied := slices.ContainsFunc(candidates, func(c candidate) bool { return c.score == best.score && c.DB != best.DB })
	return best.globals, Version{best.releases, tied}, nil
}

// bySymbol trusts the symbol's address, so that a state caught in mid-update is still read.
// A vendor may have changed the structure, so its size is a sign and not a condition.
func bySymbol(builds []*build) (candidates []candidate) {
	library, err := builds[0].Image.Module("libdvm.so")
	if err != nil {
		return nil
	}
	symbol, err := library.Symbol("gDvmJit")
	if err != nil {
		return nil
	}
	for _, b := range builds {
		c := candidate{globals: b.globalsAt(symbol.Address)}
		if b.SizeOf(b.globals) == int64(symbol.Size) {
			c.score = sizePoints
		}
		if c.score > 0 || c.consistent() {
			c.score += c.evidence()
			candidates = append(candidates, c)
		}
	}
	return candidates
}

// byScan looks for the table's size followed by its mask, and checks the fields around them.
func byScan(builds []*build) (candidates []candidate) {
	offsets := make([]int64, len(builds))
	for i, b := range builds {
		offsets[i] = int64(b.globalsAt(0).object.AddressOf("jitTableMask"))
	}
	var previous uint32
	places := 0
	for start, piece := range builds[0].Image.Scan(wordSize) {
		for offset := findMask(piece, 0, &previous); offset >= 0; offset = findMask(piece, offset+wordSize, &previous) {
			before, rejected := len(candidates), int64(-1)
			for i, b := range builds {
				if offsets[i] == rejected {
					continue
				}
				g := b.globalsAt(start.Add(int64(offset) - offsets[i]))
				if !g.consistent() {
					rejected = offsets[i]
				} else if score := g.evidence(); score >= descriptionPoints || g.started() {
					candidates = append(candidates, candidate{g, score})
				}
			}
			if places += min(1, len(candidates)-before); places > maxCandidates {
				layout.Fail(errAmbiguous)
			}
		}
	}
	return candidates
}

// findMask returns the offset of the next word that is one less than the power of two before
// it, or -1. It keeps the last word read in previous.
func findMask(piece []byte, from int, previous *uint32) int {
	size := *previous
	for i := from; i <= len(piece)-wordSize; i += wordSize {
		mask := binary.LittleEndian.Uint32(piece[i : i+wordSize])
		if mask+1 == size && mask&size == 0 && mask != 0 && mask < maxTableSize {
			*previous = mask
			return i
		}
		size = mask
	}
	*previous = size
	return -1
}

// peek returns a field of a place that may be anything, and whether the image holds it. A packed
// core does not keep it.
func (g globals) peek(field string) (uint32, bool) {
	b, err := g.Image.Peek(g.object.AddressOf(field), wordSize)
	if err != nil {
		return 0, false
	}
	return binary.LittleEndian.Uint32(b), true
}

func invariantFields() [10]string {
	return [...]string{
		"pJitEntryTable", "jitTableSize", "jitTableMask", "jitTableEntriesUsed",
		"compilerQueueLength", "compilerWorkEnqueueIndex", "compilerWorkDequeueIndex",
		"templateSize", "codeCacheByteUsed", "codeCacheSize",
	}
}

// consistent reports whether the fields keep the rules that the VM maintains.
func (g globals) consistent() bool {
	var v [10]uint32
	for i, field := range invariantFields() {
		var ok bool
		if v[i], ok = g.peek(field); !ok {
			return false
		}
	}
	table, size, mask, used, length, enqueue, dequeue, templates, bytesUsed, cacheSize := v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7], v[8], v[9]
	return table != 0 && table%wordSize == 0 && mask == size-1 && size&mask == 0 && used <= size &&
		length <= queueSlots && dequeue < queueSlots && (dequeue+length)%queueSlots == enqueue &&
		templates <= bytesUsed && bytesUsed <= cacheSize
}

// started reports whether a JIT that shows no sound description at least has its table and cache.
func (g globals) started() bool {
	ok, _ := layout.Get(func() bool {
		cache := g.object.Pointer("codeCache")
		g.Bytes(g.object.Pointer("pJitEntryTable"), int(g.SizeOf("JitEntry"))*g.object.Count("jitTableSize", maxTableSize))
		return cache != 0 && cache%wordSize == 0 && g.object.Uint("codeCacheSize") >= minCacheSize
	})
	return ok
}

// evidence scores how well the queue and the translations fit the build. The releases of
// Android 4 differ only in where the queue and the profile mode lie.
func (g globals) evidence() (score int) {
	add := func(points int, sign func() bool) {
		if holds, _ := layout.Get(sign); holds {
			score += points
		}
	}
	add(slotPoints, func() bool {
		// A packed core must keep these, for its own scan to find them.
		for _, field := range invariantFields() {
			g.Bytes(g.object.AddressOf(field), wordSize)
		}
		return g.object.Uint("codeCacheByteUsed") > 0
	})
	add(modePoints, func() bool {
		if g.object.Has("profile") {
			return g.object.Uint("profile") == 1
		}
		mode := g.object.Uint("profileMode")
		return 0 < mode && mode <= lastProfileMode
	})
	for n := range queueSlots {
		_ = layout.Try(func() { score += g.slotEvidence(n) }) // a slot that is absent scores nothing
	}
	_ = layout.Try(func() { // nor does a table
		probed := 0
		for e := range g.entries() {
			add(descriptionPoints, func() bool { _, at := g.tail(e); return g.leadsTo(at, e.pc) })
			if probed++; probed == probedEntries {
				return
			}
		}
	})
	return score
}

func (g globals) slotEvidence(n int) int {
	o, waiting := g.order(n), n < g.queueLength()
	switch {
	case waiting && (o.kind == noOrder || o.kind > profileModeOrder):
		return 0
	case !waiting && (o.kind != noOrder || o.pc == 0 || o.info == 0):
		return 0
	case (o.isTrace() || n == queueSlots-1) && g.leadsTo(o.info, o.pc):
		return descriptionPoints
	default:
		return slotPoints
	}
}

// leadsTo reports whether the description at an address starts at a bytecode, or anywhere if pc
// is 0. It reads no names.
func (b *build) leadsTo(at, pc core.Address) bool {
	d := Description{Address: at}
	ended := layout.Try(func() { b.readOutline(&d, 0) }) == nil
	err := layout.Try(func() { d.Method.bytecode = b.At("Method", d.Method.Address).Pointer("insns") })
	return err == nil && len(d.Records) > 0 && (d.head() == pc || pc == 0 && ended)
}
