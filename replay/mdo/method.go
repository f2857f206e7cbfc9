package mdo

import (
	"encoding/binary"
	"fmt"
)

// Counters are a method's totals of traps and recompilations. They lie in the
// profile's header, which a replay file lists as the bytes after "orig".
type Counters struct {
	Decompiles         uint32 // times its compiled code was discarded
	OverflowRecompiles uint32 // recompilations for a trap that had already caused one
	OverflowTraps      uint32 // traps beyond those that Traps can count
	// Traps counts traps by the VM's number for their reason, up to 255.
	Traps []uint8
}

// CountersLayout says where in a profile's header the counters are.
type CountersLayout struct {
	Decompiles int // offset of the three 32-bit counts
	Traps      int // offset of the trap counts
	Reasons    int // number of trap counts
}

// ReadCounters decodes the counters in a profile's header. Traps refers to header.
func ReadCounters(header []byte, layout CountersLayout, order binary.ByteOrder) (Counters, error) {
	if min(layout.Decompiles, layout.Traps, layout.Reasons) < 0 ||
		layout.Decompiles > len(header)-12 || layout.Traps > len(header)-layout.Reasons {
		return Counters{}, fmt.Errorf("a profile header of %d bytes cannot hold counters at %+v", len(header), layout)
	}
	counts := header[layout.Decompiles:]
	return Counters{
		Decompiles:         order.Uint32(counts),
		OverflowRecompiles: order.Uint32(counts[4:]),
		OverflowTraps:      order.Uint32(counts[8:]),
		Traps:              header[layout.Traps:][:layout.Reasons],
	}, nil
}

// EscapeFlags are what C2's bytecode escape analysis concluded of a method.
type EscapeFlags uint64

// The conclusions.
const (
	Estimated        EscapeFlags = 1 << iota // the analysis ran; nothing else counts without this
	ReturnsLocal                             // it returns only its arguments
	ReturnsAllocated                         // it returns only objects that it allocated
	AllocatedEscapes                         // an object that it allocated escapes
	UnknownModified                          // it writes to objects other than its arguments
)

// Escape is the escape information in a profile's header. In each set, bit i
// stands for the argument in stack slot i.
type Escape struct {
	Flags    EscapeFlags
	Local    uint64 // arguments that stay within the method
	Stack    uint64 // arguments that stay within the thread
	Returned uint64 // arguments that may be returned
}

// ModifiedArguments returns the rest of the escape information, from the
// [ArgumentInfo] record: for the argument in each stack slot, a bit for each
// word of the object that the method may write to.
func (r Record) ModifiedArguments() []uint32 {
	if r.Tag != ArgumentInfo {
		return nil
	}
	array, _ := r.array()
	masks := make([]uint32, len(array))
	for i, cell := range array {
		masks[i] = uint32(cell)
	}
	return masks
}
