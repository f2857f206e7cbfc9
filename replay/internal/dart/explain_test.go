package dart

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/replay/replay/core"
	"github.com/replay/replay/fixtures"
	"github.com/replay/replay/fixtures/standin"
)

// standInText is where the stand-ins' machine code starts.
const standInText = 0x10410000

func mustExplain(t *testing.T, image *core.Image, site core.Address, opts Options) Explanation {
	t.Helper()
	e, err := Explain(image, site, opts)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// Every pool load of the stand-in is either a listed counter or refused for its own reason.
func TestExplainTellsLookAlikes(t *testing.T) {
	for version, wrongLength := range map[string]error{"r28085": errNotOwnArray, "1.22": errElement} {
		whole := standin.Load(t, "dart-"+version)
		path := whole.Write(t)
		image, listed := standin.Open(t, path), slices.Collect(mustFind(t, path, Options{}).Counters())
		var refusals []error
		var noted int
		for site := uint32(standInText); site < standInText+0x1000; site += wordSize {
			if !word(whole.Word(site)).mayBeginSequence() {
				continue
			}
			switch e := mustExplain(t, image, core.Address(site), Options{Version: version}); {
			case e.WhyNot != nil:
				refusals = append(refusals, e.WhyNot)
			case e.Note != "":
				noted++
			default:
				listed = slices.DeleteFunc(listed, func(c Counter) bool { return c == e.Counter })
			}
		}
		want := []error{
			errUsageCounter, errNotArray, errNotSmi, wrongLength, errNotArray, errNotArray,
			errNoIncrement, errNoIncrement, errPoolOffset, errOptimized, errOutside,
		}
		if !slices.EqualFunc(refusals, want, errors.Is) || len(listed) > 0 || noted != 1 {
			t.Errorf("%s: refusals %q, %d noted, unexplained %v", version, refusals, noted, listed)
		}
	}
}

func TestExplainBadAddresses(t *testing.T) {
	path := standin.Load(t, "dart-1.22").Write(t)
	site := slices.Collect(mustFind(t, path, Options{}).Counters())[0].Site
	for at, want := range map[core.Address]string{
		site + 2:         "multiple of 4",
		site + 8:         "inside the counter sequence that starts at " + site.String(),
		standInText + 16: "does not begin a load",
		0x10:             "0x10",
	} {
		if e := mustExplain(
			t,
			standin.Open(t, path),
			at,
			Options{},
		); e.WhyNot == nil ||
			!strings.Contains(e.WhyNot.Error(), want) {
			t.Errorf("%v: %v, want %q", at, e.WhyNot, want)
		}
	}
}

// bareImage is the stand-in with its Code objects wiped out. It crashed in main.
func bareImage(t *testing.T) *standin.Image {
	t.Helper()
	whole := standin.Load(t, "dart-1.22")
	for _, s := range whole.Segments {
		for at := s.Start; at < s.Start+uint32(len(s.Data)); at += objectAlignment {
			if whole.Word(at)>>16 == release("1.22").Code {
				whole.Put(at, 0)
			}
		}
	}
	return whole
}

func TestExplainWithoutCodeObjects(t *testing.T) {
	counters := slices.Collect(mustFind(t, standin.Core(t, "dart-1.22"), Options{}).Counters())
	want := counters[slices.IndexFunc(counters, func(c Counter) bool { return c.Function == "main" })]
	want.Function = unknownName
	if e := mustExplain(
		t,
		standin.Open(t, bareImage(t).Write(t)),
		want.Site,
		Options{},
	); e.Counter != want ||
		!strings.Contains(e.Note, "assumed") {
		t.Errorf("got %+v, want %+v with a note", e, want)
	}
}

func TestDisassembleAgreesWithObjdump(t *testing.T) {
	objdump := fixtures.Tool(t, "mipsel-linux-gnu-objdump")
	random := rand.New(rand.NewPCG(1, 2))
	code := machineCode(slices.Clone(standin.Load(t, "dart-1.22").At(standInText)))
	for range 5000 {
		rs, rt, rd, value := register(
			random.IntN(32),
		), register(
			random.IntN(32),
		), register(
			random.IntN(32),
		), uint16(
			random.Uint32()>>random.IntN(32),
		)
		for _, w := range []word{
			opLw.immediate(rt, rs, value), opSw.immediate(rt, rs, value),
			opAddiu.immediate(rt, rs, value), opOri.immediate(rt, rs, value),
			opLui.immediate(rt, zero, value), opBgez.immediate(zero, rs, value), word(random.Uint32()),
			opAddu.registers(rd, rs, rt), opAnd.registers(rd, rs, rt),
			opOr.registers(rd, rs, rt), opXor.registers(rd, rs, rt),
		} {
			code = binary.LittleEndian.AppendUint32(code, uint32(w))
		}
	}
	path := filepath.Join(t.TempDir(), "code")
	if err := os.WriteFile(path, code, 0o600); err != nil {
		t.Fatal(err)
	}
	listing, err := exec.CommandContext(t.Context(), objdump, "-Dz", "-EL", "-b", "binary", "-m", "mips:isa32",
		fmt.Sprint("--adjust-vma=", standInText), path).
		Output()
	if err != nil {
		t.Fatal(err)
	}
	compared := 0
	for line := range strings.Lines(string(listing)) {
		var pc, w uint32
		if n, _ := fmt.Sscanf(line, "%x: %x", &pc, &w); n < 2 {
			continue
		}
		got, want := word(w).disassemble(pc), strings.Join(strings.Fields(line)[2:], " ")
		if strings.HasPrefix(got, ".word") {
			continue
		}
		compared++
		if got != want {
			t.Errorf("%08x is %q, but objdump says %q", w, got, want)
		}
	}
	if compared < 50000 {
		t.Errorf("only %d instructions were decoded", compared)
	}
}
