package mdo

import (
	"cmp"
	"math"
	"slices"
)

// Row is one class or method that a call or type check met.
type Row struct {
	Cell        int // index of the cell that points to it
	Count       uint64
	Probability float64
}

// Distribution is what a record's rows say of the classes or methods it met.
type Distribution struct {
	Rows []Row // most frequent first
	// NotRecorded is the share that found every row taken.
	NotRecorded float64
}

// TypeProfile returns the receivers of a virtual call, or the operands of a
// type check. It has no rows if the record holds none or counted nothing.
func (r Record) TypeProfile() Distribution {
	if !r.hasReceivers() {
		return Distribution{}
	}
	body, _ := r.body()
	missed := count(body[0])
	switch {
	case r.Tag == ReceiverTypes && r.shape.NonProfiledCount:
		missed = count(body[1])
	case r.Tag == ReceiverTypes && r.FailedChecks() > 0:
		missed = 0
	}
	return distribute(r.rows(r.shape.receiverRows(), r.shape.TypeProfileWidth), r.shape.TypeProfileWidth, missed)
}

// MethodProfile returns the methods that a virtual call invoked. It has no rows
// unless the VM ran with a MethodProfileWidth above 0.
func (r Record) MethodProfile() Distribution {
	if !r.isVirtualCall() {
		return Distribution{}
	}
	rows := r.rows(r.shape.methodRows(), r.shape.MethodProfileWidth)
	var missed uint64
	if body, _ := r.body(); r.shape.NonProfiledCount {
		missed = count(body[1])
	}
	if len(rows) == 1 {
		// C1 counts a statically bound call without filling in the row's count.
		rows[0].Count += missed
		missed = 0
	}
	return distribute(rows, r.shape.MethodProfileWidth, missed)
}

// FailedChecks returns how often a type check failed, less, on builds without
// JVMCI, the operands that found no row. JDK 22 stopped counting failures.
func (r Record) FailedChecks() int {
	if r.Tag != ReceiverTypes {
		return 0
	}
	body, _ := r.body()
	return int(min(max(0, -int64(int32(body[0]))), math.MaxInt32))
}

// RowTable locates Width pairs of a pointer and a count, the first at Index.
type RowTable struct{ Index, Width int }

// RowTables returns where the record's receiver rows and its method rows are.
func (r Record) RowTables() []RowTable {
	if !r.hasReceivers() {
		return nil
	}
	_, index := r.body()
	tables := []RowTable{{index + r.shape.receiverRows(), r.shape.TypeProfileWidth}}
	if r.isVirtualCall() {
		tables = append(tables, RowTable{index + r.shape.methodRows(), r.shape.MethodProfileWidth})
	}
	return tables
}

// rows reads width (pointer, count) pairs from the body. Racing threads can put
// one pointer in two rows, which are then merged.
func (r Record) rows(first, width int) []Row {
	var rows []Row
	body, index := r.body()
	for i := first; i < first+2*width; i += 2 {
		if body[i] == 0 {
			continue
		}
		same := slices.IndexFunc(rows, func(row Row) bool { return body[row.Cell-index] == body[i] })
		if same >= 0 {
			rows[same].Count += count(body[i+1])
		} else {
			rows = append(rows, Row{Cell: index + i, Count: count(body[i+1])})
		}
	}
	return rows
}

func distribute(rows []Row, width int, missed uint64) Distribution {
	missed = min(missed, math.MaxInt32)
	total := missed
	for _, row := range rows {
		total += row.Count
	}
	if len(rows) == 0 || total == 0 {
		return Distribution{}
	}
	for i := range rows {
		rows[i].Probability = float64(rows[i].Count) / float64(total)
	}
	slices.SortStableFunc(rows, func(a, b Row) int { return cmp.Compare(b.Count, a.Count) })
	d := Distribution{Rows: rows}
	if len(rows) == width { // with a row to spare, the rest was counted by code that notes no types
		d.NotRecorded = float64(missed) / float64(total)
	}
	return d
}

// ValueType is what was seen of one argument, parameter or return value.
type ValueType struct {
	Slot     int  // its stack slot, counted from the first argument; 0 for a return value
	Cell     int  // index of the cell that points to its class
	HasClass bool // exactly one class was seen
	Conflict bool // more than one class was seen
	NullSeen bool
}

func valueType(slot, cell uint64, index int) ValueType {
	return ValueType{
		Slot:     int(int32(slot)),
		Cell:     index,
		HasClass: namesClass(cell),
		Conflict: cell&typeConflict != 0,
		NullSeen: cell&typeNullSeen != 0,
	}
}

// ArgumentTypes returns the profiled reference arguments of a call with types,
// or the method's own parameters for a [ParameterTypes] record.
func (r Record) ArgumentTypes() []ValueType {
	if !r.hasValueTypes() {
		return nil
	}
	var types []ValueType
	array, index := r.array()
	for i := 1; i < len(array); i += 2 {
		types = append(types, valueType(array[i-1], array[i], index+i))
	}
	return types
}

// ReturnType returns the type of a call's result, if that is profiled.
func (r Record) ReturnType() (t ValueType, ok bool) {
	array, index := r.array()
	if !r.hasValueTypes() || len(array)%2 == 0 {
		return t, false
	}
	last := len(array) - 1
	return valueType(0, array[last], index+last), true
}

func (r Record) hasValueTypes() bool {
	return r.Tag == CallTypes || r.Tag == VirtualCallTypes || r.Tag == ParameterTypes
}
