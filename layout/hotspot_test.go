package layout

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/replay/replay/core"
)

const testBase core.Address = 0x10000

// The exported variables of a made-up VM, one word each from testBase, and their values.
var testSymbols = []struct {
	name  string
	value uint64
}{
	{"gHotSpotVMTypes", 0},
	{"gHotSpotVMStructs", 0},
	{"gHotSpotVMIntConstants", 0},
	{"gHotSpotVMLongConstants", 0},
	{"gHotSpotVMTypeEntryTypeNameOffset", 0},
	{"gHotSpotVMTypeEntrySuperclassNameOffset", 8},
	{"gHotSpotVMTypeEntrySizeOffset", 16},
	{"gHotSpotVMTypeEntryArrayStride", 24},
	{"gHotSpotVMStructEntryTypeNameOffset", 0},
	{"gHotSpotVMStructEntryFieldNameOffset", 8},
	{"gHotSpotVMStructEntryTypeStringOffset", 16},
	{"gHotSpotVMStructEntryIsStaticOffset", 24},
	{
		"gHotSpotVMStructEntryOffsetOffset",
		32,
	},
	{"gHotSpotVMStructEntryAddressOffset", 40},
	{"gHotSpotVMStructEntryArrayStride", 48},
	{
		"gHotSpotVMIntConstantEntryNameOffset",
		0,
	},
	{"gHotSpotVMIntConstantEntryValueOffset", 8},
	{"gHotSpotVMIntConstantEntryArrayStride", 16},
	{
		"gHotSpotVMLongConstantEntryNameOffset",
		0,
	},
	{"gHotSpotVMLongConstantEntryValueOffset", 8},
	{"gHotSpotVMLongConstantEntryArrayStride", 16},
}

func testLookup(name string) (core.Address, error) {
	for i, s := range testSymbols {
		if s.name == name {
			return testBase.Add(int64(8 * i)), nil
		}
	}
	return 0, core.ErrNoSymbol
}

// testMemory lays out the made-up VM's tables, and returns where its one Node is.
func testMemory() (memory []byte, node core.Address) {
	words := func(values ...uint64) uint64 {
		at := uint64(testBase) + uint64(len(memory))
		memory, _ = binary.Append(memory, binary.LittleEndian, values)
		return at
	}
	text := func(s string) uint64 {
		at := words()
		memory = append(append(memory, s...), make([]byte, 8-len(s)%8)...)
		return at
	}
	for _, s := range testSymbols {
		words(s.value)
	}
	version, nodeName, number := text("Abstract_VM_Version"), text("Node"), text("int")
	tables := []uint64{
		words(nodeName, text("Base"), 24, text("jshort"), 0, 2, 0),
		words(
			version, text("_vm_major_version"), number, 1, 0, words(21),
			version, text("_vm_minor_version"), number, 1, 0, words(0),
			version, text("_vm_security_version"), number, 1, 0, words(4),
			text("Base"), text("_next"), text("Node* const"), 0, 0, 0,
			nodeName, text("_delta"), text("volatile jshort"), 0, 8, 0,
			0),
		words(text("Node::none"), 0xffffffff, 0),
		words(text("Node::mask"), 1<<40, 0),
	}
	for i, at := range tables {
		binary.LittleEndian.PutUint64(memory[8*i:], at)
	}
	return memory, core.Address(words(0xdead0000, 0xfffe, 7))
}

func openMemory(t testing.TB, dir string, memory []byte) *core.Image {
	t.Helper()
	header := elf.Header64{
		Ident: [16]byte{
			0x7f,
			'E',
			'L',
			'F',
			2,
			1,
			1,
		},
		Type:      uint16(elf.ET_CORE),
		Machine:   uint16(elf.EM_X86_64),
		Version:   1,
		Phoff:     64,
		Ehsize:    64,
		Phentsize: 56,
		Phnum:     1,
	}
	segment := elf.Prog64{
		Type:   uint32(elf.PT_LOAD),
		Off:    120,
		Vaddr:  uint64(testBase),
		Filesz: uint64(len(memory)),
		Memsz:  uint64(len(memory)) + 1,
	}
	dump, _ := binary.Append(nil, binary.LittleEndian, header)
	dump, _ = binary.Append(dump, binary.LittleEndian, segment)
	path := filepath.Join(dir, "core")
	if err := os.WriteFile(path, append(dump, memory...), 0o600); err != nil {
		t.Fatal(err)
	}
	image, err := core.Open(t.Context(), path, core.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return image
}

// testNode reads the made-up VM under an overlay, and returns its Node.
func testNode(t *testing.T, overlay string) (Object, error) {
	t.Helper()
	file, err := Parse("mine.json", strings.NewReader(overlay))
	if err != nil {
		return Object{}, err
	}
	memory, node := testMemory()
	image := openMemory(t, t.TempDir(), memory)
	t.Cleanup(func() { _ = image.Close() })
	reader, err := readHotSpot(image, testBase, testLookup, file)
	if err != nil {
		return Object{}, err
	}
	return reader.At("Node", node), nil
}

func TestReadsFollowTheTables(t *testing.T) {
	node, err := testNode(t, "")
	if err != nil {
		t.Fatal(err)
	}
	got, err := Get(func() []int64 {
		return []int64{
			node.Int("_delta"), int64(node.Uint("_delta")), int64(node.Pointer("_next")),
			int64(node.End() - node.Address), node.reader.Constant("Node::none"), node.reader.Constant("Node::mask"),
		}
	})
	if want := []int64{-2, 0xfffe, 0xdead0000, 24, -1, 1 << 40}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	if got := node.reader.Version; got != (Version{21, 0, 4}) {
		t.Errorf("the version is %v", got)
	}
}

func TestFailedReadsNameTheirCause(t *testing.T) {
	node, err := testNode(
		t,
		`{"type": "Node", "fields": [{"name": "_small", "type": "u1", "offset": 16, "range": [0, 1]}]}`,
	)
	if err != nil {
		t.Fatal(err)
	}
	wild := func() { node.Follow("_next", "Node").Int("_delta") }
	for want, walk := range map[string]func(){
		"Node::_delta: ":                        wild,
		"does not describe Node::_other":        func() { node.Int("_other") },
		"does not describe Tree":                func() { node.Follow("_next", "Tree") },
		"Node::_small (offset 16, mine.json)":   func() { node.Uint("_small") },
		"Node::_delta is damaged":               func() { node.Count("_delta", 100) },
		"Node::_next is damaged":                func() { node.Through("_next", wild) },
		"Node::_small (offset 16, mine.json) f": func() { node.Disagree("_delta", node, "_small", "they differ") },
	} {
		if err := Try(walk); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, isFault := errors.AsType[*core.Fault](Try(wild)); !isFault {
		t.Error("a wild pointer is not a fault")
	}
}

func TestTryLetsBugsThrough(t *testing.T) {
	defer func() {
		if recover() != "bug" {
			t.Error("the panic was swallowed")
		}
	}()
	_ = Try(func() { panic("bug") })
}

func FuzzTables(f *testing.F) {
	memory, _ := testMemory()
	f.Add(memory)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, memory []byte) {
		image := openMemory(t, dir, memory)
		defer func() { _ = image.Close() }()
		reader, err := readHotSpot(image, testBase, testLookup, nil)
		if err != nil {
			return
		}
		for _, typ := range reader.Types() {
			for _, field := range typ.Fields {
				_ = Try(func() { reader.At(typ.Name, testBase).Int(field.Name) })
			}
		}
		if err := Write(new(bytes.Buffer), reader.Types(), reader.Constants()); err != nil {
			t.Error(err)
		}
	})
}
