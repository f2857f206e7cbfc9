package dalvik

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/zstd"

	"github.com/replay/replay/core"
	"github.com/replay/replay/fixtures/standin"
)

func mustFind(t testing.TB, image *core.Image) *JIT {
	t.Helper()
	j, err := Find(image, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return j
}

func written(t testing.TB, j *JIT, style Style) (text string, problems []error) {
	t.Helper()
	var out strings.Builder
	problems, err := j.Write(&out, style)
	if err != nil {
		t.Fatal(err)
	}
	return out.String(), problems
}

func checkStandIn(t *testing.T, d standin.Dalvik, path, truth string) {
	t.Helper()
	j := mustFind(t, standin.Open(t, path))
	var got strings.Builder
	for trace := range j.Traces() {
		got.WriteString(string(trace.Origin))
		if trace.Count != nil {
			fmt.Fprint(&got, " ", *trace.Count)
		}
		if trace.Crashed {
			got.WriteString(" crashed")
		}
		got.WriteString("\n")
		if err := trace.Write(&got, Style{}); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(truth, got.String()); diff != "" {
		t.Errorf("traces (-true +found):\n%s", diff)
	}
	if !slices.Contains(j.Version.Releases, d.Version) || j.Version.Assumed {
		t.Errorf("version %+v, want %s", j.Version, d.Version)
	}
	verbose, problems := written(t, j, Style{Verbose: true})
	for _, want := range []string{
		"(receiver shop.Item, Lshop/Item;)", "(callee shop.Item::price)", "(no receiver)", "(callee shop.Item::log)",
	} {
		if !strings.Contains(verbose, want) || problems != nil {
			t.Errorf("no %q, or problems %v, in\n%s", want, problems, verbose)
		}
	}
}

func TestStandIns(t *testing.T) {
	for _, d := range standin.Dalviks() {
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
	for _, d := range standin.Dalviks() {
		t.Run(d.Name(), func(t *testing.T) {
			crash, err := workshop.CrashDalvik(t.Context(), d)
			if err != nil {
				t.Fatal(err)
			}
			checkStandIn(t, d, crash.Core, string(crash.Truth))
		})
	}
	if opcodes, err := workshop.SmaliOpcodes(
		t.Context(),
	); err != nil ||
		string(opcodes) != standin.Read(t, "smali-opcodes.tsv") {
		t.Errorf("smali's opcodes are not the committed ones: %v", err)
	}
}

// Offsets in the gDvmJit of Android 4, and of the queue in 4.4's.
const (
	tableField   = 4
	sizeField    = 20
	lengthField  = 68
	enqueueField = 76
	profileField = 592
	queueField   = 616
	orderSize    = 40
)

// A victim is a whole stand-in core to damage, with what was in it before.
type victim struct {
	*standin.Image
	globals uint32
	traces  []Trace // queued: 0 to 2; last dequeued: 3; compiled: 4 to 6
}

func newVictim(t testing.TB, name string) victim {
	t.Helper()
	image := standin.Load(t, name)
	j := mustFind(t, standin.Open(t, image.Write(t)))
	return victim{image, uint32(j.Address), slices.Collect(j.Traces())}
}

func (v victim) description(trace int) uint32 { return uint32(v.traces[trace].Address) }

func TestDamageEndsOneTrace(t *testing.T) {
	const nowhere = 0xdead0000
	for name, c := range map[string]struct {
		trace  int
		damage func(v victim)
		reason string
		keeps  string
	}{
		"no end": {
			0, func(v victim) { clear(v.At(v.description(0) + 12)[:1000]) },
			"no end within 70 records", "goto/16",
		},
		"no end in the cache": {
			6, func(v victim) { clear(v.At(v.description(6) + 12)[:8]) },
			"code cache's contents stop", "iget-object",
		},
		"breakpoint": {
			0, func(v victim) { v.At(uint32(v.traces[0].head()) + 10)[0] = 0xec },
			"zero width", "0x0005 - ^breakpoint",
		},
		"description absent": {
			2, func(v victim) { v.Put(v.globals+queueField+orderSize+8, nowhere) },
			"0xdead0000", "Method ?",
		},
		"records absent": {0, func(v victim) { v.Lose(v.description(0)+12, 8) }, "JitTraceRun", "goto/16"},
		"method absent": {
			0, func(v victim) { v.Put(v.description(0), nowhere) },
			"its method: ", "Frag[1]- Insts: 2",
		},
		"name absent": {
			0, func(v victim) { v.Put(uint32(v.traces[0].Method.Address)+16, nowhere) },
			"method's name", "packed-switch",
		},
		"bytecode absent": {
			0, func(v victim) { v.Lose(uint32(v.traces[0].head()), 8) },
			"its bytecode", "Frag[1]- Insts: 2",
		},
		"another pc": {
			2, func(v victim) { v.Put(v.globals+queueField+orderSize, 0x1234) },
			"bytecode at 0x1234", "return-void",
		},
		"count absent": {
			6, func(v victim) { v.Put(uint32(v.traces[6].Code)-6, nowhere) },
			"execution count", "if-gez",
		},
		"code absent": {
			6, func(v victim) { v.Lose(uint32(v.traces[6].Code)-6, 8) },
			"its compiled code", "compiled at",
		},
		"dequeued absent": {
			3, func(v victim) { v.Lose(v.description(3), 8) },
			"JitTraceDescription", "last dequeued",
		},
	} {
		t.Run(name, func(t *testing.T) {
			v := newVictim(t, "dalvik-4.4")
			c.damage(v)
			j := mustFind(t, standin.Open(t, v.Write(t)))
			traces := slices.Collect(j.Traces())
			if _, problems := written(t, j, Style{}); len(problems) != 1 || len(traces) != len(v.traces) {
				t.Fatalf("%d traces with problems %v", len(traces), problems)
			}
			for i := range traces {
				var got, before strings.Builder
				if err := errors.Join(
					traces[i].Write(&got, Style{Captions: true}),
					v.traces[i].Write(&before, Style{Captions: true}),
				); err != nil {
					t.Fatal(err)
				}
				if i == c.trace &&
					(!strings.Contains(got.String(), c.reason) || !strings.Contains(got.String(), c.keeps)) ||
					i != c.trace && got.String() != before.String() {
					t.Errorf("trace %d:\n%s", i, &got)
				}
			}
		})
	}
}

func TestAbsentTableLeavesTheQueue(t *testing.T) {
	v := newVictim(t, "dalvik-4.4")
	v.Put(v.globals+tableField, 0xdead0000)
	if j := mustFind(t, standin.Open(t, v.Write(t))); j.Len() != 4 || len(j.Problems) != 1 {
		t.Errorf("%d traces with problems %v", j.Len(), j.Problems)
	}
}

func TestUnresolvedMetaMattersOnlyIfShown(t *testing.T) {
	v := newVictim(t, "dalvik-4.4")
	v.Put(v.description(1)+4+3*8, 0xdead0000)
	j := mustFind(t, standin.Open(t, v.Write(t)))
	for style, want := range map[Style]int{{}: 0, {Verbose: true}: 1} {
		if _, problems := written(t, j, style); len(problems) != want {
			t.Errorf("%+v: problems %v", style, problems)
		}
	}
}

func TestZeroSaysNothingWithoutProfiling(t *testing.T) {
	v := newVictim(t, "dalvik-4.4")
	v.Put(v.Word(uint32(v.traces[6].Code)-6), 0)
	for mode, known := range []bool{false, false, true, true} {
		v.Put(v.globals+profileField, uint32(mode))
		traces := slices.Collect(mustFind(t, standin.Open(t, v.Write(t))).Traces())
		if (traces[6].Count != nil) != known || *traces[4].Count != 5000 {
			t.Errorf("mode %d: counts %v and %v", mode, traces[6].Count, traces[4].Count)
		}
	}
}

func TestSymbolFindsAStateInMidUpdate(t *testing.T) {
	for name, want := range map[string]error{"dalvik-4.1-library": nil, "dalvik-4.4": ErrNotFound} {
		v := newVictim(t, name)
		v.Put(v.globals+enqueueField, v.Word(v.globals+enqueueField)+1)
		if j, err := Find(
			standin.Open(t, v.Write(t)),
			Options{},
		); !errors.Is(err, want) ||
			err == nil && (j.Len() != len(v.traces) || j.Version.String() != "4.1") {
			t.Errorf("%s: %+v, %v", name, j, err)
		}
	}
}

func TestSymbolSizeTellsTheVersion(t *testing.T) {
	v := newVictim(t, "dalvik-4.1-library")
	clear(v.At(v.globals)[:6256])
	if j := mustFind(
		t,
		standin.Open(t, v.Write(t)),
	); j.Version.String() != "4.1" || j.Version.Assumed || j.Len() != 0 ||
		j.Problems != nil {
		t.Errorf("%+v", j)
	}
}

func TestVersionIsAssumedIfNothingTells(t *testing.T) {
	v := newVictim(t, "dalvik-4.4")
	clear(v.At(v.globals + lengthField)[:16])
	clear(v.At(v.globals + profileField)[:queueField-profileField+queueSlots*orderSize])
	j := mustFind(t, standin.Open(t, v.Write(t)))
	if !strings.Contains(j.Summary(), "read as 4.4") || j.Len() != 3 {
		t.Error(j.Summary())
	}
}

// Neither a freed description's memory nor a table that resembles gDvmJit belongs in a pack.
func TestPackKeepsNothingThatWasOnlyProbed(t *testing.T) {
	const decoy = 0x20000000
	secret := bytes.Repeat([]byte("password"), 1000)
	v := newVictim(t, "dalvik-4.4")
	copy(v.At(v.description(3))[:600], secret)
	v.Map(decoy, len(secret))
	copy(v.At(decoy), secret)
	copy(v.At(decoy), v.At(v.globals)[:128])
	v.Put(decoy+tableField, decoy+128)
	v.Put(decoy+sizeField, 16, 15, 0)

	image, err := core.Open(t.Context(), v.Write(t), core.Options{Record: true})
	if err != nil {
		t.Fatal(err)
	}
	whole := mustFind(t, image)
	want, problems := written(t, whole, Style{Verbose: true})
	var packed bytes.Buffer
	_, err = image.WritePacked(&packed)
	path := filepath.Join(t.TempDir(), "packed")
	if err := errors.Join(err, os.WriteFile(path, packed.Bytes(), 0o600), image.Close()); err != nil {
		t.Fatal(err)
	}
	if contents, err := zstd.DecodeTo(
		nil,
		packed.Bytes(),
	); err != nil || bytes.Contains(contents, secret[:4]) ||
		bytes.Contains(contents, secret[4:8]) {
		t.Errorf("the pack holds the secret, or %v", err)
	}
	small := mustFind(t, standin.Open(t, path))
	if got, _ := written(
		t,
		small,
		Style{Verbose: true},
	); got != want || problems != nil || small.Freed != v.traces[3].Address ||
		whole.Freed != small.Freed {
		t.Errorf(
			"problems %v, freed %v and %v, difference:\n%s",
			problems,
			whole.Freed,
			small.Freed,
			cmp.Diff(want, got),
		)
	}
}

func TestNoDalvik(t *testing.T) {
	noise := &standin.Image{Machine: elf.EM_ARM}
	noise.AddNoise(4 << 20)
	for name, image := range map[string]*standin.Image{
		"noise":        noise,
		"another VM":   standin.Load(t, "dart-1.22"),
		"another chip": {Machine: elf.EM_386, Segments: noise.Segments},
	} {
		if _, err := Find(standin.Open(t, image.Write(t)), Options{}); !errors.Is(err, ErrNotFound) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTooManyLookAlikes(t *testing.T) {
	t.Parallel()
	v := newVictim(t, "dalvik-4.4")
	v.Put(v.globals+sizeField, 2, 1, 0)
	v.Segments = []standin.Segment{{Start: 0x1000, Data: bytes.Repeat(v.At(v.globals)[:128], maxCandidates)}}
	if _, err := Find(standin.Open(t, v.Write(t)), Options{}); !errors.Is(err, errAmbiguous) {
		t.Error(err)
	}
}

func FuzzFind(f *testing.F) {
	v := newVictim(f, "dalvik-4.4")
	places := []uint32{
		v.globals,
		v.globals + queueField,
		v.description(1),
		uint32(v.traces[0].Method.Address),
		uint32(v.traces[0].head()),
		uint32(v.traces[5].Code) - 6,
	}
	for place := range places {
		f.Add(uint8(place), uint8(4), []byte{0xff, 0xff, 0xff, 0xff})
	}
	f.Fuzz(func(t *testing.T, place, offset uint8, patch []byte) {
		memory := v.At(places[int(place)%len(places)] + uint32(offset))
		defer copy(memory, slices.Clone(memory[:min(len(patch), len(memory))]))
		copy(memory, patch)
		j, err := Find(standin.Open(t, v.Write(t)), Options{})
		if err != nil {
			return
		}
		if text, _ := written(t, j, Style{Verbose: true}); strings.Count(text, "\n"+bottomRule) != j.Len() {
			t.Errorf("%d traces make\n%s", j.Len(), text)
		}
	})
}

func BenchmarkScan(b *testing.B) {
	const size = 1 << 30
	whole := standin.Load(b, "dalvik-4.4")
	whole.AddNoise(size)
	path := whole.Write(b)
	b.SetBytes(size)
	b.ReportAllocs()
	for b.Loop() {
		image := standin.Open(b, path)
		if problems, err := mustFind(b, image).Write(io.Discard, Style{}); err != nil || problems != nil {
			b.Fatal(problems, err)
		}
		_ = image.Close()
	}
}
