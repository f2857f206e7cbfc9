package dalvik

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/replay/replay/fixtures/standin"
)

const (
	loneDescription = 0x50000000
	loneMethod      = 0x50001000
	loneBytecode    = 0x50002000
	loneName        = 0x50002f00
)

// describeAlone prints a description from an image that holds no JIT.
func describeAlone(t *testing.T, version, name string, records []uint32, bytecode ...uint16) (string, Version) {
	t.Helper()
	image := &standin.Image{Machine: elf.EM_ARM}
	image.Map(loneDescription, 0x3000)
	image.Put(loneDescription, append([]uint32{loneMethod}, records...)...)
	image.Put(loneMethod+16, loneName)
	image.Put(loneMethod+32, loneBytecode)
	copy(image.At(loneName), name)
	if _, err := binary.Encode(image.At(loneBytecode), binary.LittleEndian, bytecode); err != nil {
		t.Fatal(err)
	}
	trace, as, err := At(standin.Open(t, image.Write(t)), loneDescription, Options{Version: version})
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	if err := trace.Write(&text, Style{}); err != nil {
		t.Fatal(err)
	}
	return text.String(), as
}

// The expected text was printed by Android 4.4's own routine, given the same words.
func TestSameTextAsTheVM(t *testing.T) {
	got, version := describeAlone(t, "", "run",
		[]uint32{0x00000003, 1, 0x00050001, 1, 0x50003000, 0, 0, 0, 0x50001038, 0, 0x00080101, 1},
		0x0012, 0x21f2, 0x0008, 0x0228, 0x0000, 0x10f8, 0x000b, 0x0001, 0x000a, 0x000f)
	const want = `===========================================
Trace dump 0x50000000, Method run off 0
Frag[0]- Insts: 3, start: 0, hint: 0, end: 0
    0x0000 - const/4 0x50002000
    0x0001 - +iget-quick 0x50002002
    0x0003 - goto 0x50002006
Frag[1]- Insts: 1, start: 0x5, hint: 0, end: 0
    0x0005 - +invoke-virtual-quick 0x5000200a
Frag[2]- META info: 0x50003000
Frag[3]- META info: 0x00000000
Frag[4]- META info: 0x50001038
Frag[5]- Insts: 1, start: 0x8, hint: 0, end: 1
    0x0008 - move-result 0x50002010
-------------------------------------------
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-VM +ours):\n%s", diff)
	}
	if !version.Assumed || version.String() != "4.4" {
		t.Errorf("version %+v", version)
	}
}

func TestVersionsDiffer(t *testing.T) {
	gingerbread, later := []uint32{3<<10 | 1<<9 | 2<<1 | 1}, []uint32{3<<9 | 1<<8 | 2, 1}
	for _, c := range []struct {
		version string
		records []uint32
		unit    uint16
		want    string
	}{
		{
			"2.3.7",
			gingerbread,
			0x00f0, "hint: 0x3, end: 1\n    0x0000 - +invoke-direct-empty 0x50002000\n    0x0003 - nop",
		},
		{"2.3", gingerbread, 0x00f1, "UNUSED 0x50002000\n# incomplete"},
		{"4.0.4_r1", later, 0x06ff, "iget/jumbo 0x50002000\n    0x0005 - nop"},
		{"4.0", later, 0xffff, "^throw-verification-error/jumbo 0x50002000\n    0x0004 - nop"},
		{"4.0", later, 0x27ff, "unused-27ff 0x50002000\n# incomplete"},
		{"4.1", later, 0x06ff, "unused-ff 0x50002000\n# incomplete"},
		{"4.3", later, 0x00f1, "hint: 0x3, end: 1\n    0x0000 - +return-void-barrier 0x50002000\n    0x0001 - nop"},
		{"4.4", gingerbread, 0, "not a trace description of this version"},
	} {
		if got, version := describeAlone(
			t,
			c.version,
			"run",
			c.records,
			c.unit,
		); !strings.Contains(got, c.want) ||
			version.Assumed {
			t.Errorf("%+v: no %q in\n%s", version, c.want, got)
		}
	}
}

func TestNamesStayText(t *testing.T) {
	got, _ := describeAlone(t, "", "é\xed\xa0\xbd\xed\xb8\x80\n\x1b[2J", []uint32{1 << 8, 1})
	if want := `Method é😀\n\x1b[2J off`; !strings.Contains(got, want) {
		t.Errorf("no %q in\n%s", want, got)
	}
}

func TestInstructionsAreBounded(t *testing.T) {
	var records []uint32
	for range maxRecords {
		records = append(records, 255, 1)
	}
	if got, _ := describeAlone(
		t,
		"",
		"run",
		records,
	); strings.Count(got, "nop") > maxInstructions+1 ||
		!strings.Contains(got, "more than 1024") {
		t.Errorf("%d instructions", strings.Count(got, "nop"))
	}
}

func TestOpcodesAgreeWithSmali(t *testing.T) {
	b := mustFind(t, standin.Open(t, standin.Core(t, "dalvik-4.4"))).build
	var got strings.Builder
	for value := range uint16(256) {
		// smali lacks the opcodes that are never executed, and the VM's prefixes.
		if op := b.opcode(0x1200 | value); op.width > 0 {
			fmt.Fprintf(&got, "%02x\t%s\t%d\n", value, strings.TrimLeft(op.name, "+^"), op.width)
		} else if op.name != fmt.Sprintf("unused-%02x", value) && op.name != "^breakpoint" {
			t.Errorf("opcode %#x is %+v", value, op)
		}
	}
	if diff := cmp.Diff(standin.Read(t, "smali-opcodes.tsv"), got.String()); diff != "" {
		t.Errorf("(-smali +ours):\n%s", diff)
	}
}
