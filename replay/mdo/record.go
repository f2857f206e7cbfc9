package mdo

// Flags are the bits of a record's header that are not its trap state.
type Flags uint8

// FlagNullSeen marks a type check that met null. The meaning of the other bits
// differs between releases.
const FlagNullSeen Flags = 1

// Record is one entry of a profile.
type Record struct {
	Tag   Tag
	Area  Area
	Flags Flags
	Trap  TrapState
	BCI   int // 0 where the record belongs to no instruction
	Index int // of the first header cell
	Size  int // in cells, the header included

	cells []uint64
	shape Shape
}

// Cells returns the record's cells, header first. It is a view, not a copy.
func (r Record) Cells() []uint64 { return r.cells }

// body returns the cells after the header, and the index of the first of them.
func (r Record) body() (cells []uint64, index int) {
	header := r.shape.headerCells()
	return r.cells[header:], r.Index + header
}

// array returns the cells after the length cell, and the index of the first of them.
func (r Record) array() (cells []uint64, index int) {
	fixed, hasArray := r.shape.fixedCells(r.Tag)
	if !hasArray {
		return nil, 0
	}
	body, index := r.body()
	return body[fixed+1:], index + fixed + 1
}

func (r Record) hasReceivers() bool {
	return r.Tag == ReceiverTypes || r.isVirtualCall()
}

func (r Record) isVirtualCall() bool { return r.Tag == VirtualCall || r.Tag == VirtualCallTypes }
