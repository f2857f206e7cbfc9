package codecache

import (
	"strings"

	"github.com/replay/replay/core"
	"github.com/replay/replay/replay/internal/hotspot"
)

// A Guess is one reading of the top of a running thread's stack.
type Guess struct {
	Top  Frame     // it has no scopes if Rest is all there is
	Rest Registers // where to walk on from
}

// IsCallSite reports whether the frame's pc is one to which a call returns, as all but a thread's innermost must be.
func (f Frame) IsCallSite() bool {
	return f.Interrupted != nil || f.Distance == 0 && f.Stub != interpreter
}

// Guesses returns the readings of a stack whose innermost frame of generated code is r, the likeliest first.
func (c *Cache) Guesses(r Registers) (guesses []Guess) {
	blob, ok := c.BlobAt(r.PC)
	if !ok {
		return nil
	}
	calling := r.Interrupted == nil
	if calling { // code that calls a function of the VM directly has no record of the place
		r.Interrupted = map[string]core.Address{}
	}
	if blob.Name() == interpreter {
		if !c.isInterpreting(r, calling) {
			return nil
		}
		return []Guess{{Rest: r}}
	}
	top := c.FrameAt(r)
	returnsFrom := func(slot, fp core.Address) {
		if c.vm.ReadIf(slot, c.Contains) {
			guesses = append(guesses, Guess{top, Registers{PC: c.vm.Pointer(slot), SP: c.slot(slot, 1), FP: fp}})
		}
	}
	size := blob.Int("_frame_size")
	building := !calling && int64(r.PC-blob.CodeStart()) < blob.Int("_frame_complete_offset")
	const popFP, alignment = 0x5d, 16
	amd64 := !calling && c.vm.Image.Arch == core.AMD64
	switch {
	case !calling && !top.Compiled.IsNull() && !top.Compiled.Native && r.PC >= top.Compiled.offset("_stub_offset"):
		top = Frame{} // the method has made a call that leads through a stub of its own
		returnsFrom(r.SP, r.FP)
	case size <= 0:
		if strings.HasPrefix(blob.Name(), routines) && r.FP >= r.SP {
			returnsFrom(c.slot(r.FP, 1), c.vm.Pointer(r.FP))
		}
		returnsFrom(r.SP, r.FP)
	case amd64 && r.SP%alignment != 0: // the return address is all that there is of the frame
		returnsFrom(r.SP, r.FP)
	case amd64 && c.vm.Uint(r.PC, 1) == popFP:
		returnsFrom(c.slot(r.SP, 1), c.vm.Pointer(r.SP))
	case amd64 && building && c.subtractsFromSP(r.PC):
		returnsFrom(c.slot(r.SP, 1), r.FP)
	case amd64 && building:
		returnsFrom(c.slot(r.SP, size-1), r.FP)
	case !building:
		returnsFrom(c.slot(r.SP, size-1), c.vm.Pointer(c.slot(r.SP, size-2)))
	}
	if link := c.register(r, "return_address", c.Contains); link != 0 && (building || size <= 0) {
		guesses = append(guesses, Guess{top, Registers{PC: link, SP: r.SP, FP: r.FP}})
	}
	return guesses
}

// isInterpreting reports whether the frame pointer is that of a whole frame, whose method is being run. While the
// interpreter enters or leaves a method, it may be that of any frame further up.
func (c *Cache) isInterpreting(r Registers, calling bool) bool {
	if r.FP == 0 || r.SP > c.slot(c.positionSlot(r.FP), -1) {
		return false
	}
	var running bool
	hotspot.Leads(func() {
		scope, ok := c.interpreted(r)
		running = ok && (calling || c.register(r, "bytecode_pointer", inCodeOf(scope.Method)) != 0)
	})
	return running
}

// subtractsFromSP reports whether an amd64 prologue has yet to make room for its frame: the next instruction does
// that, or the one after it has set the frame pointer.
func (c *Cache) subtractsFromSP(pc core.Address) bool {
	const setFP, subtractByte, subtractWord = "\x48\x8b\xec", "\x48\x83\xec", "\x48\x81\xec"
	next := string(c.vm.Bytes(pc, len(setFP)))
	return next == setFP || next == subtractByte || next == subtractWord
}
