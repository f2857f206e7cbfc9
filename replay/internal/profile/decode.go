package profile

import (
	"strconv"
	"strings"

	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/mdo"
)

// Unnamed stands for what a cell points to if the source does not say.
const Unnamed = "(unnamed)"

// Data is a profile as a source gives it, before its cells are decoded.
type Data struct {
	Method      replay.Method
	Source      Source
	Maturity    string
	Invocations int
	Cells       []uint64
	Shape       mdo.Shape
	Counters    mdo.Counters
	Reasons     []string // for a trap, by number
	// NotesExceptions says that the VM is known to mark each bytecode that throws, so that no mark means that none did.
	NotesExceptions bool
	// ClassAt and MethodAt name what the cell at an index points to.
	ClassAt, MethodAt func(index int) string
}

func (d *Data) heat() int {
	heat := d.Invocations
	for r, err := range mdo.Records(d.Cells, d.Shape) {
		if err != nil || r.Area != mdo.BytecodeArea {
			break
		}
		count, _ := r.ExecutionCount()
		heat = max(heat, count)
	}
	return heat
}

// Decode reads the cells. With raw, it also lists them as they are.
func (d *Data) Decode(raw bool) *Method {
	m := &Method{
		Name: d.Method.String(), Signature: d.Method.Signature, Source: d.Source, Maturity: d.Maturity,
		Invocations: d.Invocations, Heat: d.heat(), Records: []Record{}, Decompiles: int(d.Counters.Decompiles),
		OverflowRecompiles: int(d.Counters.OverflowRecompiles), OverflowTraps: int(d.Counters.OverflowTraps),
	}
	for reason, count := range d.Counters.Traps {
		if count > 0 {
			m.Traps = append(m.Traps, TrapCount{d.Reasons[reason], int(count)})
		}
	}
	m.Notes = methodNotes(m)
	for r, err := range mdo.Records(d.Cells, d.Shape) {
		if err != nil {
			m.Damage = err.Error()
			break
		}
		if raw {
			m.Raw = append(m.Raw, d.raw(r))
		}
		switch {
		case r.Tag == mdo.Free:
		case r.Tag == mdo.SpeculativeTrap:
			m.Speculations = append(m.Speculations, Speculation{
				BCI: r.BCI, Method: d.MethodAt(r.Index + d.Shape.HeaderCells()), Trap: string(r.TrapReason()),
			})
		case r.Area == mdo.ArgumentArea:
			m.Modified = r.ModifiedArguments()
		case r.Area == mdo.ParameterArea:
			m.Parameters = d.values(r.ArgumentTypes())
		case r.Area == mdo.HandlerArea:
			m.Handlers = append(m.Handlers, Handler{r.BCI, r.HandlerEntered() == mdo.Yes})
		default:
			m.Records = append(m.Records, d.record(r))
		}
	}
	return m
}

func (d *Data) record(r mdo.Record) Record {
	out := Record{
		BCI: r.BCI, Kind: r.Tag.String(), Switch: r.SwitchProbabilities(),
		NullSeen:     answer(r.NullSeen()),
		FailedChecks: r.FailedChecks(), Arguments: d.values(r.ArgumentTypes()),
		Trap: d.trapAt(r), Recompiled: r.Trap.Recompiled(),
	}
	if seen := r.ExceptionSeen(); seen == mdo.Yes || d.NotesExceptions {
		out.ExceptionSeen = answer(seen)
	}
	if count, ok := r.ExecutionCount(); ok && r.Tag == mdo.CallTypes {
		out.Calls = new(count)
	} else if ok {
		out.Count = new(count)
	}
	if taken, ok := r.TakenProbability(); ok {
		out.Taken = new(taken)
	}
	out.Types, out.TypesNotRecorded = shares(r.TypeProfile(), d.ClassAt)
	out.Methods, out.MethodsNotRecorded = shares(r.MethodProfile(), d.MethodAt)
	if result, ok := r.ReturnType(); ok {
		out.Return = new(d.value(result))
	}
	for _, target := range r.RetTargets() {
		out.Targets = append(out.Targets, Target(target))
	}
	out.Notes = recordNotes(r.Tag, &out)
	return out
}

// trapAt names a record's trap. HotSpot files a division by zero as a null check, and only the method's totals tell
// the two apart.
func (d *Data) trapAt(r mdo.Record) string {
	const null, division = "null_check", "div0_check"
	reason := string(r.TrapReason())
	if reason != null || r.Tag != mdo.Bit { // a division has no other kind of record
		return reason
	}
	var nulls, divisions bool
	for number, count := range d.Counters.Traps {
		nulls = nulls || count > 0 && strings.Contains(d.Reasons[number], null)
		divisions = divisions || count > 0 && strings.Contains(d.Reasons[number], division)
	}
	switch {
	case nulls == divisions:
		return null + " or " + division
	case divisions:
		return division
	}
	return null
}

func answer(t mdo.TriState) *bool {
	if t == mdo.Unknown {
		return nil
	}
	return new(t == mdo.Yes)
}

func shares(d mdo.Distribution, name func(int) string) (list []Share, notRecorded *float64) {
	if d.Rows == nil {
		return nil, nil
	}
	for _, row := range d.Rows {
		list = append(list, Share{name(row.Cell), row.Probability})
	}
	return list, new(d.NotRecorded)
}

func (d *Data) values(types []mdo.ValueType) (values []Value) {
	for _, t := range types {
		values = append(values, d.value(t))
	}
	return values
}

func (d *Data) value(t mdo.ValueType) Value {
	v := Value{Slot: t.Slot, Conflict: t.Conflict, NullSeen: t.NullSeen}
	if t.HasClass {
		v.Type = d.ClassAt(t.Cell)
	}
	return v
}

func (d *Data) raw(r mdo.Record) RawRecord {
	cells := make([]string, r.Size)
	for i, cell := range r.Cells() {
		cells[i] = "0x" + strconv.FormatUint(cell, 16)
	}
	for _, index := range r.ClassCells() {
		cells[index-r.Index] += "=" + d.ClassAt(index)
	}
	for _, index := range r.MethodCells() {
		cells[index-r.Index] += "=" + d.MethodAt(index)
	}
	return RawRecord{Index: r.Index, Kind: r.Tag.String(), BCI: r.BCI, Cells: cells}
}
