package dart

import (
	"bytes"
	"cmp"
	"debug/elf"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/replay/replay/fixtures/standin"
	"github.com/replay/replay/layout"
)

func checkStandIn(t *testing.T, d standin.Dart, path, truth string) {
	t.Helper()
	p := mustFind(t, path, Options{})
	var table strings.Builder
	if err := p.WriteTSV(&table); err != nil {
		t.Fatal(err)
	}
	want := slices.Sorted(strings.Lines("function\tsite\tpool_index\tedge\tcounter\tcount\n" + truth))
	if diff := gocmp.Diff(want, slices.Sorted(strings.Lines(table.String()))); diff != "" {
		t.Errorf("counters (-true +found):\n%s", diff)
	}
	if !slices.IsSortedFunc(
		slices.Collect(p.Counters()),
		func(a, b Counter) int { return cmp.Compare(b.Count.heat(), a.Count.heat()) },
	) {
		t.Errorf("not hottest first:\n%s", &table)
	}
	if !slices.Contains(p.Versions, d.Version) || len(p.Versions) > 2 {
		t.Errorf("versions %v, want %s", p.Versions, d.Version)
	}
	if p.Crash == nil || p.Crash.Function != "main" || p.Replaced != 1 || p.Problems != nil {
		t.Errorf("crash in %v, %d replaced, problems %v; want main, 1 and none", p.Crash, p.Replaced, p.Problems)
	}
}

func TestStandIns(t *testing.T) {
	for _, d := range standin.Darts() {
		t.Run(d.Name(), func(t *testing.T) {
			truth := standin.Read(t, d.Name()+".truth")
			checkStandIn(t, d, standin.Core(t, d.Name()), truth)
			if slices.Contains(standin.Whole(), d.Name()) {
				checkStandIn(t, d, standin.Load(t, d.Name()).Write(t), truth)
			}
		})
	}
}

func TestFreshStandIns(t *testing.T) {
	workshop := standin.LiveWorkshop(t)
	for _, d := range standin.Darts() {
		t.Run(d.Name(), func(t *testing.T) {
			crash, err := workshop.CrashDart(t.Context(), d)
			if err != nil {
				t.Fatal(err)
			}
			checkStandIn(t, d, crash.Core, string(crash.Truth))
		})
	}
}

func TestAnyCounterInASparseHeap(t *testing.T) {
	offsets := rapid.OneOf(
		rapid.Uint32Range(0, 50000),
		rapid.SampledFrom([]uint32{8189, 8190, 16381, 16382, 24573, 24574}),
	)
	rapid.Check(t, func(r *rapid.T) {
		d, edge := rapid.SampledFrom(standin.Darts()[1:]).Draw(r, "release"), uint32(0)
		if d.Era == standin.ArrayPerFunction {
			edge = offsets.Draw(r, "edge")
		}
		b := newBuilder(d, rapid.Uint32Range(8, 0xfff00000).Draw(r, "start"), 400<<10)
		_, want := b.oneCounter("A.b", offsets.Draw(r, "index"), edge, rapid.Uint32Range(0, 1<<30-1).Draw(r, "count"))
		optimized, _ := b.oneCounter("A.c", 0, 0, 1)
		b.Put(optimized+d.CState, optimizedBit)
		p := mustFind(t, b.Write(t), Options{})
		if got := slices.Collect(
			p.Counters(),
		); !slices.Equal(got, []Counter{want}) || p.Problems != nil ||
			!slices.Contains(p.Versions, d.Version) {
			r.Fatalf("versions %v, counters %+v, problems %v; want %+v", p.Versions, got, p.Problems, want)
		}
	})
}

func TestTies(t *testing.T) {
	b := newBuilder(release("1.9.3"), 0x1000, 4096)
	b.oneCounter("A.common", 0, 0, 5)
	p := mustFind(t, b.Write(t), Options{})
	if want := []string{
		"1.6.3",
		"1.7.2",
		"1.8.5",
		"1.9.3",
	}; !slices.Equal(p.Versions, want) || p.Len() != 1 ||
		p.Problems != nil {
		t.Errorf(
			"rows that agree: versions %v, %d counters, problems %v; want %v",
			p.Versions,
			p.Len(),
			p.Problems,
			want,
		)
	}

	// Each row takes another of these for optimized.
	for _, offset := range []uint32{56, 60, 64} {
		code, _ := b.oneCounter("A.doubtful", 0, 0, 7)
		b.Put(code+offset, optimizedBit)
	}
	path := b.Write(t)
	if p = mustFind(
		t,
		path,
		Options{},
	); p.Len() != 1 || len(p.Problems) != 1 ||
		!strings.Contains(p.Problems[0].Error(), "--vm-version") {
		t.Errorf("rows that disagree: %d counters, problems %v", p.Len(), p.Problems)
	}
	if p = mustFind(t, path, Options{Version: "1.9"}); p.Len() != 3 || p.Problems != nil {
		t.Errorf("with a version: %d counters, problems %v", p.Len(), p.Problems)
	}
	if _, err := Find(
		standin.Open(t, path),
		Options{Version: "2.0"},
	); err == nil ||
		!strings.Contains(err.Error(), "r28085, 1.1.3") {
		t.Errorf("an unknown version gives %v", err)
	}
}

func TestOneRowFinishesALargeHeap(t *testing.T) {
	b := newBuilder(release("1.15.0"), 0x1000, 1<<20)
	for i := range uint32(3000) {
		b.oneCounter("A.b", i%3, i%5, i)
	}
	if p := mustFind(t, b.Write(t), Options{}); p.Len() != 3000 || !slices.Equal(p.Versions, []string{"1.15.0"}) {
		t.Errorf("%d counters of versions %v", p.Len(), p.Versions)
	}
}

func TestAbsentMemory(t *testing.T) {
	d := release("1.22")
	for _, c := range []struct {
		lost    string
		address func(b *builder, code uint32, c Counter) uint32
		listed  []string
		problem string
	}{
		{
			"count", func(_ *builder, _ uint32, c Counter) uint32 { return uint32(c.Address) },
			nil, "B.hurt (Code at 0x1150): 1 of its counters",
		},
		{"machine code", func(_ *builder, _ uint32, c Counter) uint32 { return uint32(c.Site) }, nil, "its code"},
		{
			"instructions header", func(_ *builder, _ uint32, c Counter) uint32 { return uint32(c.Site) - 16 },
			nil, "its code",
		},
		{
			"function", func(b *builder, code uint32, _ Counter) uint32 { return b.Word(code+d.COwner) - 1 },
			[]string{"?"}, "its name",
		},
		{
			"class",
			func(b *builder, code uint32, _ Counter) uint32 { return b.Word(b.Word(code+d.COwner)-1+d.FOwner) - 1 },
			[]string{"?.hurt"}, "its name",
		},
	} {
		t.Run(c.lost, func(t *testing.T) {
			b := newBuilder(d, 0x1000, 4096)
			b.oneCounter("A.whole", 0, 0, 2)
			code, counter := b.oneCounter("B.hurt", 0, 0, 1)
			b.Lose(c.address(b, code, counter), 4)
			p := mustFind(t, b.Write(t), Options{})
			var listed []string
			for counter := range p.Counters() {
				listed = append(listed, counter.Function)
			}
			if !slices.Equal(listed, append([]string{"A.whole"}, c.listed...)) || len(p.Problems) != 1 ||
				!strings.Contains(p.Problems[0].Error(), c.problem) {
				t.Errorf("listed %q with problems %v", listed, p.Problems)
			}
		})
	}
}

func TestCutDumpIsIncomplete(t *testing.T) {
	b := newBuilder(release("1.22"), 0x1000, 4096)
	b.oneCounter("A.b", 0, 0, 1)
	path := b.Write(t)
	if err := os.Truncate(path, 2048); err != nil {
		t.Fatal(err)
	}
	if p := mustFind(
		t,
		path,
		Options{},
	); p.Len() != 1 || len(p.Problems) != 1 ||
		!strings.Contains(p.Problems[0].Error(), "cut short") {
		t.Errorf("%d counters, problems %v", p.Len(), p.Problems)
	}
}

func TestSharedInstructionsCountOnce(t *testing.T) {
	b := newBuilder(release("1.22"), 0x1000, 4096)
	code, _ := b.oneCounter("A.b", 0, 0, 1)
	b.set(code, b.COwner, 0)
	copy(b.At(b.object(b.Code, 88)), b.At(code)[:88])
	if p := mustFind(t, b.Write(t), Options{}); p.Len() != 1 || p.Problems != nil {
		t.Errorf("%d counters, problems %v", p.Len(), p.Problems)
	}
}

func TestNamesStayText(t *testing.T) {
	b := newBuilder(release("1.22"), 0x1000, 4096)
	b.oneCounter("_Caf\xe9@0x36924d72.a\tb\x1b[2J", 0, 0, 1)
	counters := slices.Collect(mustFind(t, b.Write(t), Options{}).Counters())
	if got, want := counters[0].Function, `_Café.a\tb\x1b[2J`; got != want {
		t.Errorf("name %q, want %q", got, want)
	}
}

func TestLayoutFileAddsARelease(t *testing.T) {
	d := release("1.22")
	d.Code = 77
	b := newBuilder(d, 0x1000, 4096)
	b.oneCounter("A.b", 0, 0, 1)
	overlay, err := layout.Parse("mine.json", strings.NewReader(`{"constant": "kCodeCid", "value": 77}`))
	if err != nil {
		t.Fatal(err)
	}
	if p := mustFind(t, b.Write(t), Options{Layout: overlay}); p.Len() != 1 {
		t.Errorf("%d counters", p.Len())
	}
}

func TestNoDart(t *testing.T) {
	noise := &standin.Image{Machine: elf.EM_MIPS}
	noise.AddNoise(4 << 20)
	for name, path := range map[string]string{
		"noise":         noise.Write(t),
		"another VM":    standin.Load(t, "dalvik-4.4-mips").Write(t),
		"another chip":  standin.Core(t, "dalvik-4.4"),
		"lone sequence": bareImage(t).Write(t),
	} {
		if _, err := Find(standin.Open(t, path), Options{}); !errors.Is(err, ErrNotFound) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func FuzzFind(f *testing.F) {
	for _, version := range []string{"r28085", "1.13.2", "1.22"} {
		b := newBuilder(release(version), 0x1000, 640)
		b.oneCounter("A.b", 1, 0, 3)
		b.oneCounter("C.d", 0, 0, 1<<30)
		f.Add(b.At(0x1000))
	}
	f.Fuzz(func(t *testing.T, memory []byte) {
		segments := []standin.Segment{{Start: 0x1000, Data: append(memory, 0)}}
		image := standin.Open(t, (&standin.Image{Machine: elf.EM_MIPS, Segments: segments}).Write(t))
		p, err := Find(image, Options{})
		if err != nil {
			return
		}
		var table bytes.Buffer
		if err := p.WriteTSV(&table); err != nil {
			t.Fatal(err)
		}
		if rows := p.Len() + 1; bytes.Count(table.Bytes(), []byte("\n")) != rows ||
			bytes.Count(table.Bytes(), []byte("\t")) != 5*rows {
			t.Errorf("%d counters make the table\n%s", p.Len(), &table)
		}
	})
}

// Garbage made for each function lets the heap grow to twice what a million of them need.
func TestFindMakesNoGarbagePerFunction(t *testing.T) {
	allocations := func(functions int) float64 {
		heap := newBuilder(release("1.22"), 0x10000, functions*324)
		for range functions {
			heap.manyCounters(1)
		}
		image := standin.Open(t, heap.Write(t))
		return testing.AllocsPerRun(1, func() {
			if p, err := Find(image, Options{Version: "1.22"}); err != nil || p.Len() != functions {
				t.Fatal(p, err)
			}
		})
	}
	const more = 5000
	if extra := allocations(maxKeptNames+more) - allocations(maxKeptNames); extra > more/10 {
		t.Errorf("%d more functions took %v more allocations", more, extra)
	}
}
