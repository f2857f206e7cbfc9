package mdo

import "fmt"

// widthLimit is the largest number of rows that a Shape may give a record.
// HotSpot's own limits are 8 type rows and 5000 ret rows.
const widthLimit = 5000

// Shape holds the properties of a VM that decide how its records are laid out.
type Shape struct {
	// WordSize is the size of a cell in bytes: 4 or 8.
	WordSize int
	// TypeProfileWidth is the number of receiver rows at a call or type check.
	TypeProfileWidth int
	// MethodProfileWidth is the number of method rows at a virtual call.
	MethodProfileWidth int
	// BciProfileWidth is the number of target rows at a ret instruction.
	BciProfileWidth int
	// NonProfiledCount says that one more counter precedes the receiver rows,
	// as in builds of JDK 9 to 21 that include JVMCI, switched on or not.
	NonProfiledCount bool
	// NarrowHeader says that the trap state shares the header's flags byte, as
	// before JDK 11, so that a header is one cell on a 32-bit VM too. Such a VM
	// has no field DataLayout::_header._struct._traps.
	NarrowHeader bool
	// BigEndian says that a header's first byte is its cell's most significant.
	BigEndian bool
}

// headerWord returns a header's first cell with the tag in its lowest byte, then
// the flags, the bci, and on a 64-bit VM the trap state.
func (s *Shape) headerWord(cell uint64) uint64 {
	if !s.BigEndian {
		return cell
	}
	var traps uint64
	if s.WordSize == 8 {
		cell, traps = cell>>32, cell<<32
	}
	return cell>>24&0xff | cell>>8&0xff00 | cell&0xffff<<16 | traps
}

func (s *Shape) validate() error {
	if s.WordSize != 4 && s.WordSize != 8 {
		return fmt.Errorf("word size %d is neither 4 nor 8", s.WordSize)
	}
	for _, width := range [...]int{s.TypeProfileWidth, s.MethodProfileWidth, s.BciProfileWidth} {
		if width < 0 || width > widthLimit {
			return fmt.Errorf("profile width %d is outside 0 to %d", width, widthLimit)
		}
	}
	return nil
}

// HeaderCells returns the size of a record's header, and so of a trap slot.
func (s *Shape) HeaderCells() int {
	if s.WordSize == 4 && !s.NarrowHeader {
		return 2
	}
	return 1
}

// receiverRows is where in a record's body the receiver rows start.
func (s *Shape) receiverRows() int {
	if s.NonProfiledCount {
		return 2
	}
	return 1
}

// methodRows is where in a virtual call's body the method rows start.
func (s *Shape) methodRows() int { return s.receiverRows() + 2*s.TypeProfileWidth }

// fixedCells is the size of the part of a body that the tag alone decides. If
// hasArray, that part is followed by a length cell and as many more cells.
func (s *Shape) fixedCells(tag Tag) (n int, hasArray bool) {
	switch tag {
	case Counter, CallTypes:
		return 1, tag == CallTypes
	case Jump:
		return 2, false
	case Branch:
		return 3, false
	case ReceiverTypes:
		return s.methodRows(), false
	case VirtualCall, VirtualCallTypes:
		return s.methodRows() + 2*s.MethodProfileWidth, tag == VirtualCallTypes
	case Ret:
		return 1 + 3*s.BciProfileWidth, false
	case MultiBranch, ArgumentInfo, ParameterTypes:
		return 0, true
	case SpeculativeTrap:
		return s.HeaderCells(), false // padded to a whole number of trap slots
	default:
		return 0, false
	}
}
