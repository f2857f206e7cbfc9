package dart

import (
	"errors"
	"fmt"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
)

// shownWords is how much is shown of code that matches no sequence.
const shownWords = 4

var (
	errUnaligned = errors.New("an instruction's address is a multiple of 4")
	errOutside   = errors.New("it lies in no Dart code object, so there is no pool to follow")
	errOptimized = errors.New("it lies in optimized code, which counts no edges")
)

// An Instruction is one line of a disassembly.
type Instruction struct {
	Address core.Address
	Word    uint32
	Text    string
}

// An Explanation is what stands at one address.
type Explanation struct {
	Instructions []Instruction
	Counter      Counter // only its Site, if there is none
	Note         string  // a caveat on the counter
	WhyNot       error   // nil if it is a counter
}

// Explain decodes the site at an address. If the image holds no Code objects, the pool is taken
// from the dying thread's pool pointer.
func Explain(image *core.Image, site core.Address, opts Options) (Explanation, error) {
	heaps, err := newHeaps(image, opts)
	if err != nil {
		return Explanation{}, err
	}
	e := Explanation{Counter: Counter{Site: site}}
	s, err := e.decode(image, site)
	if err != nil {
		e.WhyNot = err
	} else if vm, err := search(heaps); err == nil {
		e.WhyNot = e.followCode(vm, site, s)
	} else {
		e.WhyNot = e.followRegister(heaps, site, s)
	}
	return e, nil
}

func (e *Explanation) decode(image *core.Image, site core.Address) (sequence, error) {
	if site%wordSize != 0 {
		return sequence{}, errUnaligned
	}
	if !image.Mapped(site) {
		return sequence{}, fmt.Errorf("the process had no memory at %v", site)
	}
	code, err := peekCode(image, site)
	if len(code) == 0 {
		return sequence{}, err
	}
	s, err := matchSequence(code)
	for i := range min(max(s.words, shownWords), len(code)/wordSize) {
		pc, w := site.Add(int64(i*wordSize)), code.word(i)
		e.Instructions = append(e.Instructions, Instruction{pc, uint32(w), w.disassemble(uint32(pc))})
	}
	if err == nil {
		return s, nil
	}
	for back := 1; back < maxSequence; back++ {
		start := site.Add(int64(-back * wordSize))
		code, _ := peekCode(image, start)
		if s, err := matchSequence(code); err == nil && s.words > back {
			return s, fmt.Errorf("it is inside the counter sequence that starts at %v", start)
		}
	}
	return s, err
}

func (e *Explanation) followCode(vm *machine, site core.Address, s sequence) error {
	h := vm.heaps[0]
	c, found := vm.codeAt(site)
	switch {
	case !found || !c.holds(site.Add(int64(s.words-1)*wordSize)):
		return errOutside
	case c.optimized():
		return errOptimized
	case h.replaced(c.self):
		e.Note = "this code has been replaced by a newer one, so its counters are not listed"
	}
	err := e.follow(h, c.pool, site, s)
	e.Counter.Function = h.title(c.self)
	return err
}

// followRegister tries each row on the pool that the dying thread was using.
func (e *Explanation) followRegister(heaps []*heap, site core.Address, s sequence) error {
	image := heaps[0].Image
	if len(image.Threads) == 0 {
		return errOutside
	}
	register, ok := image.Register(image.Threads[0], pp.String(), image.Mapped)
	if !ok {
		return errOutside
	}
	pointer := value(register)
	for _, row := range heaps {
		h := *row
		h.arrayPerFunction = true // with no Code to tell the version, either scheme will do
		var p pool
		ok, _ := layout.Get(func() (ok bool) { p, ok = h.readPool(pointer); return ok })
		if ok && e.follow(&h, p, site, s) == nil {
			e.Counter.Function = unknownName
			e.Note = fmt.Sprintf("the image holds no Code objects, "+
				"so the pool is assumed to be the crashing thread's, at %v", pointer.address())
			return nil
		}
	}
	return errOutside
}

func (e *Explanation) follow(h *heap, p pool, site core.Address, s sequence) (whyNot error) {
	if err := layout.Try(func() { e.Counter, whyNot = h.follow(p, site, s) }); err != nil {
		return fmt.Errorf("its counter cannot be read: %w", err)
	}
	return whyNot
}
