package mdo

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestDamageIsLocated(t *testing.T) {
	for cause, cells := range map[string][]uint64{
		"tag 99 is unknown":          {0x50063},
		"has no tag":                 {0x7f001200},
		"needs 4 cells":              {0x50007, 1},
		"claims 1844674407370955161": {0x50008, 1<<64 - 2},
		"cannot have length 3":       {0x50008, 3, 0, 0, 0},
		"bci 1 follows bci 2":        {0x10002, 0},
	} {
		var last error
		sound := 0
		for _, last = range Records(append([]uint64{0x20002, 1}, cells...), jdk25) {
			if last == nil {
				sound++
			}
		}
		damage, ok := errors.AsType[*DamageError](last)
		if !ok || sound != 1 || damage.Index != 2 || !strings.Contains(damage.Error(), cause) {
			t.Errorf("%s: got %d records, then %v", cause, sound, last)
		}
	}
}

// A stretch of zeros must not pass for free trap slots.
func TestZeroedRecordsAreDamage(t *testing.T) {
	var last error
	for _, last = range Records([]uint64{0x10002, 1, 0, 0, 0x90002, 1}, jdk25) {
		continue
	}
	if last == nil || !strings.Contains(last.Error(), "cell 4") {
		t.Errorf("got %v", last)
	}
}

// drawProfile lays out records by the sizes in HotSpot's documentation of them,
// and returns the cells and where each record starts.
func drawProfile(t *rapid.T, s Shape) (cells []uint64, starts []int) {
	receivers := 1 + 2*s.TypeProfileWidth
	if s.NonProfiledCount {
		receivers++
	}
	call := receivers + 2*s.MethodProfileWidth
	ones := func(n int) []uint64 { return slices.Repeat([]uint64{0x1010}, n) }
	add := func(tag Tag, bci int, body ...uint64) {
		starts = append(starts, len(cells))
		cells = append(cells, uint64(bci)<<16|uint64(tag))
		if s.WordSize == 4 && !s.NarrowHeader {
			cells = append(cells, 0)
		}
		cells = append(cells, body...)
	}
	bodies := map[Tag][]uint64{
		Counter: {1}, Jump: {1, 0}, Branch: {1, 0, 1}, MultiBranch: {2, 1, 0}, CallTypes: {1, 1, 0x10},
		ReceiverTypes: ones(receivers), VirtualCall: ones(call), VirtualCallTypes: append(ones(call), 2, 0, 0x10),
		Ret: ones(1 + 3*s.BciProfileWidth),
	}
	kinds := []Tag{Counter, Jump, Branch, MultiBranch, CallTypes, ReceiverTypes, VirtualCall, VirtualCallTypes, Ret}
	for bci, tag := range rapid.SliceOf(rapid.SampledFrom(kinds)).Draw(t, "tags") {
		add(tag, bci, bodies[tag]...)
	}
	add(Free, 0)
	add(ArgumentInfo, 0, 1, 0)
	return cells, starts
}

func TestWalkAndInferenceFindWhatWasLaidOut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shape := Shape{
			WordSize:         rapid.SampledFrom([]int{4, 8}).Draw(t, "word"),
			TypeProfileWidth: rapid.IntRange(0, 8).Draw(t, "types"),
			BciProfileWidth:  rapid.IntRange(0, 4).Draw(t, "rets"),
			NonProfiledCount: rapid.Bool().Draw(t, "extra"),
			NarrowHeader:     rapid.Bool().Draw(t, "narrow"),
		}
		if shape.NonProfiledCount {
			shape.MethodProfileWidth = rapid.IntRange(0, 3).Draw(t, "methods")
		}
		cells, starts := drawProfile(t, shape)
		findsStarts := func(shape Shape) bool {
			var got []int
			for r := range Records(cells, shape) {
				got = append(got, r.Index)
			}
			return slices.Equal(got, starts)
		}
		if !findsStarts(shape) {
			t.Fatal("the walk lost its place")
		}
		if shapes, damaged := InferShapes(
			[]Sample{{Cells: cells}},
		); damaged != 0 ||
			!slices.ContainsFunc(shapes, findsStarts) {
			t.Fatalf("inferred %+v with %d damaged", shapes, damaged)
		}
	})
}

func TestInferenceSurvivesOneDamagedSample(t *testing.T) {
	threeRows := Sample{Cells: []uint64{0x10004, 0, 0, 0, 0, 0, 0x7f00000000010, 1, 0x20002, 1}, ClassCells: []int{6}}
	shapes, damaged := InferShapes([]Sample{{Cells: []uint64{0x63}}, threeRows})
	if damaged != 1 || shapes[0].TypeProfileWidth != 3 || shapes[0].WordSize != 8 {
		t.Errorf("got %+v with %d damaged", shapes, damaged)
	}
}

func FuzzRecords(f *testing.F) {
	for _, cells := range [][]uint64{
		{0x90007, 25, 0x20, 75, 0xe000b, 15, 0x10, 45, 0x20, 15, 3, 0, 0x31, 0x40},
		{0x10008, 4, 5, 0, 1, 0, 0x20006, 9, 7, 9, 0, 1, 0, 0, 0x3000d, 0x100, 0, 0x9, 1, 0, 0xc, 2, 0, 0x50, 0x70201},
	} {
		data, _ := binary.Append(nil, binary.LittleEndian, cells)
		f.Add(data, uint8(2), uint8(0), uint8(2), uint8(0))
	}
	f.Fuzz(func(t *testing.T, data []byte, types, methods, rets, form uint8) {
		cells := make([]uint64, len(data)/8)
		_, _ = binary.Decode(data, binary.LittleEndian, cells)
		shape := Shape{
			8 >> (form & 1),
			int(types % 9),
			int(methods % 9),
			int(rets % 9),
			form&2 != 0,
			form&4 != 0,
			form&8 != 0,
		}
		if shapes, _ := InferShapes([]Sample{{Cells: cells}}); len(shapes) == 0 {
			t.Fatal("no shape")
		}
		next := 0
		for r, err := range Records(cells, shape) {
			if err != nil {
				return
			}
			if r.Index != next || r.Size < 1 {
				t.Fatalf("record %+v does not start at %d", r, next)
			}
			next += r.Size
			checkAnswers(t, r)
		}
		if next != len(cells) {
			t.Fatalf("walked %d of %d cells", next, len(cells))
		}
	})
}

func checkAnswers(t *testing.T, r Record) {
	taken, _ := r.TakenProbability()
	shares := append(r.SwitchProbabilities(), taken)
	indices := append(r.ClassCells(), r.MethodCells()...)
	for _, d := range []Distribution{r.TypeProfile(), r.MethodProfile()} {
		shares = append(shares, d.NotRecorded)
		for _, row := range d.Rows {
			shares, indices = append(shares, row.Probability), append(indices, row.Cell)
		}
	}
	count, _ := r.ExecutionCount()
	if count < 0 || len(r.RetTargets())+len(r.ModifiedArguments()) > r.Size ||
		r.Trap&trapManyReasons != 0 && r.TrapReason() == "" ||
		slices.ContainsFunc(shares, func(p float64) bool { return !(p >= 0 && p <= 1) }) ||
		slices.ContainsFunc(indices, func(i int) bool { return i <= r.Index || i >= r.Index+r.Size }) {
		t.Fatalf("record %+v: count %d, shares %v, cells %v", r, count, shares, indices)
	}
}
