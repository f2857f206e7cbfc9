package mdo

import "strconv"

// Tag is the kind of a record. The values are HotSpot's, and the same on JDK 8 to 27.
type Tag uint8

// The kinds of record, and where HotSpot uses each.
const (
	Free             Tag = iota // an unused trap slot
	Bit                         // flags only: a used trap slot, an exception handler, an unprofiled cast
	Counter                     // a static or special call
	Jump                        // goto, jsr
	ReceiverTypes               // checkcast, instanceof, aastore
	VirtualCall                 // invokevirtual, invokeinterface
	Ret                         // ret
	Branch                      // if
	MultiBranch                 // tableswitch, lookupswitch
	ArgumentInfo                // what escape analysis found for each argument
	CallTypes                   // a Counter with argument and return types
	VirtualCallTypes            // a VirtualCall with argument and return types
	ParameterTypes              // the types seen on entry
	SpeculativeTrap             // a type speculation that failed
)

var tagNames = [...]string{
	"free", "bit", "counter", "jump", "receiver-types", "virtual-call", "ret", "branch", "multi-branch",
	"argument-info", "call-types", "virtual-call-types", "parameter-types", "speculative-trap",
}

func (t Tag) String() string {
	if int(t) < len(tagNames) {
		return tagNames[t]
	}
	return "tag " + strconv.Itoa(int(t))
}

// Area is the part of a profile in which a record lies.
type Area uint8

// The areas, in the order in which they follow each other.
const (
	BytecodeArea Area = iota
	TrapArea
	ArgumentArea
	ParameterArea
	HandlerArea
)
