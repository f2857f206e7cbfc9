package profile

import (
	"strconv"

	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/mdo"
)

// unnamed stands for what a cell points to if the source does not say.
const unnamed = "(unnamed)"

// data is a profile as either source gives it.
type data struct {
	method      replay.Method
	source      Source
	maturity    string
	invocations int
	cells       []uint64
	shape       mdo.Shape
	counters    mdo.Counters
	reasons     []string
	// classAt and methodAt name what the cell at an index points to.
	classAt, methodAt func(index int) string
}

func (d *data) heat() int {
	heat := d.invocations
	for r, err := range mdo.Records(d.cells, d.shape) {
		if err != nil || r.Area != mdo.BytecodeArea {
			break
		}
		count, _ := r.ExecutionCount()
		heat = max(heat, count)
	}
	return heat
}

func (d *data) decode(raw bool) *Method {
	m := &Method{
		Name: MethodName(d.method), Signature: d.method.Signature, Source: d.source, Maturity: d.maturity,
		Invocations: d.invocations, Heat: d.heat(), Records: []Record{}, Decompiles: int(d.counters.Decompiles),
		OverflowRecompiles: int(d.counters.OverflowRecompiles), OverflowTraps: int(d.counters.OverflowTraps),
	}
	for reason, count := range d.counters.Traps {
		if count > 0 {
			m.Traps = append(m.Traps, TrapCount{d.reasons[reason], int(count)})
		}
	}
	m.Notes = methodNotes(m)
	for r, err := range mdo.Records(d.cells, d.shape) {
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
			m.Speculations = append(m.Speculations, Speculation{r.BCI, d.methodAt(r.Index + d.shape.HeaderCells()), string(r.TrapReason())})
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

func (d *data) record(r mdo.Record) Record {
	out := Record{
		BCI: r.BCI, Kind: r.Tag.String(), Switch: r.SwitchProbabilities(), NullSeen: answer(r.NullSeen()), ExceptionSeen: answer(r.ExceptionSeen()),
		FailedChecks: r.FailedChecks(), Arguments: d.values(r.ArgumentTypes()), Trap: string(r.TrapReason()), Recompiled: r.Trap.Recompiled(),
	}
	if count, ok := r.ExecutionCount(); ok && r.Tag == mdo.CallTypes {
		out.Calls = new(count)
	} else if ok {
		out.Count = new(count)
	}
	if taken, ok := r.TakenProbability(); ok {
		out.Taken = new(taken)
	}
	out.Types, out.TypesNotRecorded = shares(r.TypeProfile(), d.classAt)
	out.Methods, out.MethodsNotRecorded = shares(r.MethodProfile(), d.methodAt)
	if result, ok := r.ReturnType(); ok {
		out.Return = new(d.value(result))
	}
	for _, target := range r.RetTargets() {
		out.Targets = append(out.Targets, Target(target))
	}
	out.Notes = recordNotes(r.Tag, &out)
	return out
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

func (d *data) values(types []mdo.ValueType) (values []Value) {
	for _, t := range types {
		values = append(values, d.value(t))
	}
	return values
}

func (d *data) value(t mdo.ValueType) Value {
	v := Value{Slot: t.Slot, Conflict: t.Conflict, NullSeen: t.NullSeen}
	if t.HasClass {
		v.Type = d.classAt(t.Cell)
	}
	return v
}

func (d *data) raw(r mdo.Record) RawRecord {
	cells := make([]string, r.Size)
	for i, cell := range r.Cells() {
		cells[i] = "0x" + strconv.FormatUint(cell, 16)
	}
	for _, index := range r.ClassCells() {
		cells[index-r.Index] += "=" + d.classAt(index)
	}
	for _, index := range r.MethodCells() {
		cells[index-r.Index] += "=" + d.methodAt(index)
	}
	return RawRecord{r.Index, r.Tag.String(), r.BCI, cells}
}
