package mdo

import (
	"encoding/binary"
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

var (
	jdk8  = Shape{WordSize: 8, TypeProfileWidth: 2, BciProfileWidth: 2, NarrowHeader: true}
	jdk21 = Shape{WordSize: 8, TypeProfileWidth: 2, BciProfileWidth: 2, NonProfiledCount: true}
	jdk25 = Shape{WordSize: 8, TypeProfileWidth: 2, BciProfileWidth: 2}
)

func walk(t *testing.T, shape Shape, cells ...uint64) []Record {
	t.Helper()
	var records []Record
	for r, err := range Records(cells, shape) {
		if err != nil {
			t.Fatal(err)
		}
		records = append(records, r)
	}
	return records
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-12)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestExecutionCount(t *testing.T) {
	for name, c := range map[string]struct {
		cells []uint64
		want  int
	}{
		"high half is ignored": {[]uint64{0x2, 0xffffffff_00000007}, 7},
		"sum is clamped":       {[]uint64{0x7, math.MaxUint32, 0x20, math.MaxUint32}, math.MaxInt32},
		"rows and overflow":    {[]uint64{0x5, 1, 100, 0x10, 2, 0x20, 4}, 7},
		"switch":               {[]uint64{0x8, 4, 1, 0, 2, 0}, 3},
		"call with types":      {[]uint64{0xa, 9, 1, 0}, 9},
	} {
		got, ok := walk(t, jdk21, c.cells...)[0].ExecutionCount()
		same(t, name, []any{got, ok}, []any{c.want, true})
	}
	if _, ok := walk(t, jdk25, 0x4, 0, 0x10, 5, 0, 0)[0].ExecutionCount(); ok {
		t.Error("a type check has an execution count")
	}
}

func TestTypeProfile(t *testing.T) {
	const minus3 = 1<<64 - 3
	for name, c := range map[string]struct {
		shape Shape
		cells []uint64
		want  Distribution
	}{
		"cast overflows into the extra counter": {
			jdk21, []uint64{0x4, minus3, 6, 0x10, 1, 0x20, 3},
			Distribution{[]Row{{5, 3, .3}, {3, 1, .1}}, .6},
		},
		"cast overflows into the count": {
			jdk25, []uint64{0x4, 6, 0x10, 1, 0x20, 3},
			Distribution{[]Row{{4, 3, .3}, {2, 1, .1}}, .6},
		},
		"failed casts are no overflow": {
			jdk8, []uint64{0x4, minus3, 0x10, 1, 0x20, 3},
			Distribution{[]Row{{4, 3, .75}, {2, 1, .25}}, 0},
		},
		"one class in two rows": {
			jdk25, []uint64{0x5, 0, 0x10, 1, 0x10, 3},
			Distribution{[]Row{{2, 4, 1}}, 0},
		},
		"a spare row means no overflow": {
			jdk25, []uint64{0x5, 3, 0x10, 1, 0, 0},
			Distribution{[]Row{{2, 1, .25}}, 0},
		},
		"no rows": {jdk25, []uint64{0x5, 3, 0, 0, 0, 0}, Distribution{}},
	} {
		same(t, name, walk(t, c.shape, c.cells...)[0].TypeProfile(), c.want)
	}
	same(t, "failed checks", walk(t, jdk8, 0x4, minus3, 0, 0, 0, 0)[0].FailedChecks(), 3)
}

// These records are built, since JDK 11 fills method rows soundly only up to a method's first type check.
func TestMethodProfile(t *testing.T) {
	shape := jdk21
	shape.MethodProfileWidth = 2
	records := walk(t, shape,
		0x10005, 0, 2, 0x10, 10, 0, 0, 0x100, 2, 0x200, 6,
		0x20005, 0, 9, 0x10, 10, 0, 0, 0x100, 1, 0, 0,
		0x30004, 0, 0, 0x10, 10, 0, 0)
	same(t, "full rows", records[0].MethodProfile(), Distribution{[]Row{{9, 6, .6}, {7, 2, .2}}, .2})
	same(t, "a lone method takes every call", records[1].MethodProfile(), Distribution{[]Row{{18, 10, 1}}, 0})
	same(t, "type check", records[2].MethodProfile(), Distribution{})
	same(t, "listed classes", records[0].ClassCells(), []int{3})
	same(t, "listed methods", records[0].MethodCells(), []int(nil))
}

func TestValueTypes(t *testing.T) {
	records := walk(t, jdk25,
		0x1000b, 0, 0x10, 1, 0, 0, 5, 1, 0x21, 2, 0x32, 0x40,
		0x9, 2, 0, 0xffffffff,
		0xc, 4, 0, 0x1, 3, 0x50)
	same(t, "arguments", records[0].ArgumentTypes(), []ValueType{
		{Slot: 1, Cell: 8, HasClass: true, NullSeen: true},
		{Slot: 2, Cell: 10, Conflict: true},
	})
	result, _ := records[0].ReturnType()
	same(t, "result", result, ValueType{Cell: 11, HasClass: true})
	same(t, "listed classes", records[0].ClassCells(), []int{2, 8, 11})
	same(t, "JDK 8's list", records[0].ReceiverCells(), []int{2})
	same(t, "pointer", Pointer(0x21), uint64(0x20))
	same(t, "modified", records[1].ModifiedArguments(), []uint32{0, math.MaxUint32})
	same(t, "parameters", records[2].ClassCells(), []int{21})
}

func TestSwitchAndRet(t *testing.T) {
	records := walk(t, jdk25, 0x10008, 6, 5, 0, 1, 0, 4, 0, 0x20006, 9, 7, 9, 0, 1<<64-1, 0, 0)
	same(t, "default last", records[0].SwitchProbabilities(), []float64{.1, .4, .5})
	same(t, "targets", records[1].RetTargets(), []RetTarget{{7, 9}})
}

func TestHeaderForms(t *testing.T) {
	wide32 := Shape{WordSize: 4}
	for name, r := range map[string]Record{
		"narrow":      walk(t, jdk8, 0x5c102, 1)[0],
		"wide":        walk(t, jdk21, 0x80000004_00050102, 1)[0],
		"big-endian":  walk(t, Shape{WordSize: 8, BigEndian: true}, 0x02010005_80000004, 1)[0],
		"wide 32-bit": walk(t, wide32, 0x50102, 0x80000004, 1)[0],
	} {
		count, _ := r.ExecutionCount()
		same(t, name, []any{r.BCI, r.TrapReason(), r.Trap.Recompiled(), r.NullSeen(), count},
			[]any{5, TrapReason("class_check"), true, Yes, 1})
	}
	same(t, "narrow many", walk(t, jdk8, 0x7002, 1)[0].TrapReason(), ManyReasons)
	same(t, "wide seven", walk(t, jdk21, 0x7_00000002, 1)[0].TrapReason(), TrapReason("bimorphic"))
	same(t, "padded speculative trap", walk(t, wide32, 0x3000d, 4, 0x100, 0, 0, 0)[0].MethodCells(), []int{2})
}

func TestAreasAndFlags(t *testing.T) {
	type answer struct {
		Area               Area
		Exception, Handler TriState
	}
	var got []answer
	for _, r := range walk(t, jdk25, 0x1_00020001, 0x50402, 1, 0x90801, 0x3000d, 0x100, 0, 0x9, 0, 0x70201, 0x80001) {
		got = append(got, answer{r.Area, r.ExceptionSeen(), r.HandlerEntered()})
	}
	same(t, "JDK 25", got, []answer{
		{
			BytecodeArea,
			No,
			Unknown,
		},
		{BytecodeArea, No, Unknown},
		{TrapArea, Yes, Unknown},
		{TrapArea, Unknown, Unknown},
		{
			TrapArea,
			Unknown,
			Unknown,
		},
		{ArgumentArea, Unknown, Unknown},
		{HandlerArea, Unknown, Yes},
		{HandlerArea, Unknown, No},
	})
	same(t, "JDK 21", walk(t, jdk21, 0x202, 1)[0].ExceptionSeen(), Yes)
	same(t, "JDK 8", walk(t, jdk8, 0x2, 1)[0].ExceptionSeen(), Unknown)
}

func TestReadCounters(t *testing.T) {
	header := []byte{9, 9, 1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0, 0, 4, 9}
	got, err := ReadCounters(header, CountersLayout{Decompiles: 2, Traps: 14, Reasons: 2}, binary.LittleEndian)
	same(t, "counters", []any{got, err}, []any{Counters{1, 2, 3, []uint8{0, 4}}, nil})
	if _, err := ReadCounters(header, CountersLayout{Traps: 14, Reasons: 4}, binary.LittleEndian); err == nil {
		t.Error("counters past the header's end were read")
	}
}
