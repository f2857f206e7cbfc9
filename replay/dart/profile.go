package dart

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
)

const (
	// maxProblems bounds how many problems are spelled out.
	maxProblems = 20
	// rememberedCodes is how many codes and names a listing keeps at hand.
	rememberedCodes = 4093
)

// A Profile is all the counters of a VM. It is usable while the image is open.
type Profile struct {
	// Versions lists the releases that fit the image equally well, oldest first.
	Versions []string
	// CrashPC is where the dying thread was, and Crash the Dart code there, or nil.
	CrashPC core.Address
	Crash   *Place
	// Replaced is how many codes were left out because their function has a newer one.
	Replaced int
	// Problems say what could not be read. If there are any, the profile is incomplete.
	Problems []error

	heap     *heap
	sites    []site
	unlisted int // problems beyond maxProblems
}

// A site is the least that finds a counter again, so that a million take 12 MB.
type site struct {
	pc    uint32
	code  value
	count Count
}

// Find lists every counter in an image's unoptimized code.
func Find(image *core.Image, opts Options) (*Profile, error) {
	heaps, err := newHeaps(image, opts)
	if err != nil {
		return nil, err
	}
	vm, err := search(heaps)
	if err != nil {
		return nil, err
	}
	return vm.profile(), nil
}

func (vm *machine) profile() *Profile {
	p := vm.heaps[0].profile(vm.codes)
	p.Versions, p.CrashPC = vm.versions(), crashPC(p.heap.Image)
	if c, ok := vm.codeAt(p.CrashPC); ok {
		p.Crash = p.heap.place(&c, p.CrashPC)
	}
	agreed := true
	for _, h := range vm.heaps[1:] {
		if other := h.profile(vm.codes).sites; !slices.Equal(p.sites, other) {
			agreed = false
			p.sites = slices.DeleteFunc(p.sites, func(s site) bool {
				_, found := slices.BinarySearchFunc(other, s, byAddress)
				return !found
			})
		}
	}
	if p.unlisted > 0 {
		p.Problems = append(p.Problems, fmt.Errorf("%d more functions cannot be read in full", p.unlisted))
	}
	if !agreed {
		p.Problems = append(p.Problems, fmt.Errorf("versions %s fit equally well but find different counters, so only those common to all are listed; choose one with --vm-version",
			strings.Join(p.Versions, ", ")))
	}
	slices.SortFunc(p.sites, func(a, b site) int {
		if a.count != b.count {
			return cmp.Compare(b.count.heat(), a.count.heat())
		}
		return byAddress(a, b)
	})
	return p
}

func byAddress(a, b site) int { return cmp.Compare(a.pc, b.pc) }

// An extent is the machine code of a Code.
type extent struct {
	start uint32
	code  value
}

// profile finds the sites in address order.
func (h *heap) profile(codes []value) *Profile {
	p := &Profile{heap: h}
	extents := make([]extent, 0, len(codes))
	for _, v := range codes {
		err := layout.Try(func() {
			switch c, ok := h.readCode(v); {
			case !ok || c.optimized():
			case h.replaced(v) && !c.holds(crashPC(h.Image)):
				p.Replaced++
			default:
				extents = append(extents, extent{uint32(c.start), v})
			}
		})
		// Only its function's word shows that an unreadable object is unoptimized code.
		if err != nil && h.currentCode(v) == v {
			p.report(v, "its code", err)
		}
	}
	slices.SortStableFunc(extents, func(a, b extent) int { return cmp.Compare(a.start, b.start) })

	// Counting first spares the copies of a growing slice, which would be most of the memory.
	matches := 0
	h.eachBody(extents, func(value, error) {}, func(_ *code, _ core.Address, body machineCode) {
		for range sequences(body) {
			matches++
		}
	})
	p.sites = make([]site, 0, matches)
	h.eachBody(extents, func(v value, err error) { p.report(v, "its code", err) }, p.collect)
	return p
}

// eachBody visits no instruction twice, even if damaged codes overlap.
func (h *heap) eachBody(extents []extent, absent func(value, error), visit func(c *code, start core.Address, body machineCode)) {
	var done core.Address
	var c code
	for _, e := range extents {
		err := layout.Try(func() {
			c, _ = h.readCode(e.code)
			if start := max(c.start, done); start < c.end() {
				visit(&c, start, h.machineCode(&c, start, math.MaxInt32))
				done = c.end()
			}
		})
		if err != nil {
			absent(e.code, err)
		}
	}
}

func (p *Profile) collect(c *code, start core.Address, body machineCode) {
	var cause error
	lost, before := 0, len(p.sites)
	for offset, s := range sequences(body) {
		err := layout.Try(func() {
			if counter, err := p.heap.follow(c.pool, start.Add(offset), s); err == nil {
				p.sites = append(p.sites, site{uint32(counter.Site), c.self, counter.Count})
			}
		})
		if err != nil {
			lost, cause = lost+1, cmp.Or(cause, err)
		}
	}
	if lost > 0 {
		p.report(c.self, fmt.Sprintf("%d of its counters", lost), cause)
	}
	if len(p.sites) > before {
		if _, err := p.heap.functionName(c.self); err != nil {
			p.report(c.self, "its name", err)
		}
	}
}

func (p *Profile) report(v value, what string, cause error) {
	if len(p.Problems) == maxProblems {
		p.unlisted++
		return
	}
	name, _ := p.heap.functionName(v)
	p.Problems = append(p.Problems, fmt.Errorf("%s (Code at %v): cannot read %s: %w", name, v.address(), what, cause))
}

// Len returns the number of counters.
func (p *Profile) Len() int { return len(p.sites) }

// Counters yields the counters, hottest first and then by address. It reads each one again, so
// a dump that has become unreadable ends the list and adds to Problems.
func (p *Profile) Counters() iter.Seq[Counter] {
	return func(yield func(Counter) bool) {
		recent := make([]namedCode, rememberedCodes)
		for _, s := range p.sites {
			counter, err := layout.Get(func() Counter { return p.heap.revisit(s, &recent[s.code%rememberedCodes]) })
			if err != nil {
				p.Problems = append(p.Problems, err)
			}
			if err != nil || !yield(counter) {
				return
			}
		}
	}
}

type namedCode struct {
	code
	name string
}

// revisit follows a site that is known to be sound. It replaces c if that is another code.
func (h *heap) revisit(s site, c *namedCode) Counter {
	if c.self != s.code {
		c.code, _ = h.readCode(s.code)
		c.name, _ = h.functionName(s.code)
	}
	pc := core.Address(s.pc)
	sequence, _ := matchSequence(h.machineCode(&c.code, pc, maxSequence*wordSize))
	counter, _ := h.follow(c.pool, pc, sequence)
	counter.Function = c.name
	return counter
}
