package snapshot

import (
	"slices"

	"github.com/replay/replay/replay/mdo"
)

// Cells are a profile as HotSpot lays it out, in a core or in a replay file.
type Cells struct {
	Cells    []uint64
	Shape    mdo.Shape
	Counters mdo.Counters
	Reasons  []string // the names of Counters.Traps
	Escape   mdo.Escape

	// ClassAt and MethodAt say what the cell with an index points to, or give zero if that is not known.
	ClassAt  func(cell int) ClassID
	MethodAt func(cell int) MethodID
}

// Profile decodes the cells. It leaves the maturity and the count of invocations to the caller.
func (c Cells) Profile() (*Profile, error) {
	profile := &Profile{
		Decompiles: c.Counters.Decompiles, OverflowRecompiles: c.Counters.OverflowRecompiles,
		OverflowTraps: c.Counters.OverflowTraps, Traps: map[string]uint8{},
	}
	for i, count := range c.Counters.Traps {
		if count > 0 && i < len(c.Reasons) {
			profile.Traps[c.Reasons[i]] = count
		}
	}
	for record, err := range mdo.Records(c.Cells, c.Shape) {
		if err != nil {
			return nil, err
		}
		c.add(profile, record)
	}
	return profile, nil
}

func (c Cells) add(profile *Profile, record mdo.Record) {
	switch record.Area {
	case mdo.BytecodeArea:
		if decoded := c.record(record); !decoded.isBlank() {
			profile.Records = append(profile.Records, decoded)
		}
	case mdo.TrapArea:
		trap := Trap{BCI: record.BCI, State: record.Trap}
		for _, cell := range record.MethodCells() {
			trap.Speculation = c.MethodAt(cell)
		}
		if record.Tag == mdo.Bit || trap.Speculation != 0 {
			profile.ExtraTraps = append(profile.ExtraTraps, trap)
		}
	case mdo.ArgumentArea:
		if c.Escape.Flags != 0 {
			profile.Escape = &Escape{
				Flags: c.Escape.Flags, Local: c.Escape.Local, Stack: c.Escape.Stack, Returned: c.Escape.Returned,
				Modified: record.ModifiedArguments(),
			}
		}
	case mdo.ParameterArea:
		profile.Parameters = c.seenTypes(record.ArgumentTypes())
	case mdo.HandlerArea:
		if record.HandlerEntered() == mdo.No {
			profile.UnusedHandlers = append(profile.UnusedHandlers, record.BCI)
		}
	}
}

func (c Cells) record(record mdo.Record) Record {
	decoded := Record{
		BCI: record.BCI, Trap: record.Trap, NullSeen: record.NullSeen() == mdo.Yes,
		Arguments: c.seenTypes(record.ArgumentTypes()),
	}
	if result, profiled := record.ReturnType(); profiled {
		decoded.Result = c.seenType(result)
	}
	// A count has 32 bits, and that of a type check goes down. In a branch and a switch, counts take
	// turns with the places to jump to.
	count := func(cell uint64) int64 { return int64(int32(cell)) }
	switch body := record.Cells()[c.Shape.HeaderCells():]; record.Tag {
	case mdo.Bit:
	case mdo.Branch:
		decoded.Counts = []int64{count(body[0]), count(body[2])}
	case mdo.MultiBranch:
		for i := 1; i < len(body); i += 2 {
			decoded.Counts = append(decoded.Counts, count(body[i]))
		}
	default:
		decoded.Counts = []int64{count(body[0])}
	}
	for _, cell := range record.ReceiverCells() {
		decoded.Receivers = append(decoded.Receivers, Receiver{Class: c.ClassAt(cell), Count: count(c.Cells[cell+1])})
	}
	return decoded
}

func (r Record) isBlank() bool {
	return r.Trap == 0 && !r.NullSeen && len(r.Receivers)+len(r.Arguments) == 0 && r.Result == SeenType{} &&
		!slices.ContainsFunc(r.Counts, func(count int64) bool { return count != 0 })
}

// seenTypes returns nil if nothing was seen of any.
func (c Cells) seenTypes(values []mdo.ValueType) []SeenType {
	types := make([]SeenType, len(values))
	for i, value := range values {
		types[i] = c.seenType(value)
	}
	if !slices.ContainsFunc(types, func(seen SeenType) bool { return seen != SeenType{} }) {
		return nil
	}
	return types
}

func (c Cells) seenType(value mdo.ValueType) SeenType {
	seen := SeenType{Many: value.Conflict, NullSeen: value.NullSeen}
	if value.HasClass {
		seen.Class = c.ClassAt(value.Cell)
	}
	return seen
}
