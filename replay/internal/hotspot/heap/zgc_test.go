package heap

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"strings"
	"testing"

	"github.com/replay/replay/core"
	"github.com/replay/replay/fixtures"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/hotspot"
)

// The places of a heap's structure, and of its two tables, in the dumps below.
const heapAt, forwardingsAt, pagesAt = 0x1000, 0x2000, 0x3000

// withoutForwardings returns a heap whose dump leaves out the forwarding table, and holds so much of the page table.
func withoutForwardings(t *testing.T, like *hotspot.VM, page uint64, pageBytes uint64) *zHeap {
	const headers = 64 + 3*56
	load := func(at, offset, held uint64) elf.Prog64 {
		return elf.Prog64{Type: uint32(elf.PT_LOAD), Vaddr: at, Off: headers + offset, Filesz: held, Memsz: 16}
	}
	var dump bytes.Buffer
	for _, part := range []any{
		elf.Header64{
			Ident: [elf.EI_NIDENT]byte{0x7f, 'E', 'L', 'F', 2, 1, 1}, Type: uint16(elf.ET_CORE),
			Machine: uint16(elf.EM_X86_64), Phoff: 64, Phentsize: 56, Phnum: 3,
		},
		[]elf.Prog64{load(heapAt, 0, 16), load(forwardingsAt, 16, 0), load(pagesAt, 16, pageBytes)},
		[]uint64{forwardingsAt, pagesAt, page},
	} {
		if err := binary.Write(&dump, binary.LittleEndian, part); err != nil {
			t.Fatal(err)
		}
	}
	image, err := core.OpenStream(t.Context(), "dump", &dump, core.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = image.Close() })
	vm := &hotspot.VM{Reader: &layout.Reader{DB: like.DB, Image: image}}
	return &zHeap{vm: vm, prefix: "Test", heap: vm.At("TestHeap", heapAt)}
}

func TestALostForwardingTableIsNotReadAsZeros(t *testing.T) {
	overlay, err := layout.Parse("", strings.NewReader(`
		{"type": "TestGranuleMapForForwarding", "size": 8, "fields": [{"name": "_map", "type": "void*", "offset": 0}]}
		{"type": "TestGranuleMapForPageTable", "like": "TestGranuleMapForForwarding"}
		{"type": "TestHeap", "fields": [{"name": "_page_table", "type": "TestGranuleMapForPageTable", "offset": 8}]}`))
	if err != nil {
		t.Fatal(err)
	}
	image, err := core.Open(t.Context(), fixtures.CoreNamed(t, "zgc"), core.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = image.Close() }()
	vm, err := hotspot.Open(image, overlay)
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		page, held uint64
		readable   bool
	}{
		"never written":          {page: 0x5000, held: 8, readable: true},
		"the page was evacuated": {page: 0, held: 8},
		"both are filtered out":  {page: 0x5000, held: 0},
	} {
		z := withoutForwardings(t, vm, c.page, c.held)
		if err := layout.Try(func() { z.forwardingAt(heapAt, 0) }); (err == nil) != c.readable {
			t.Errorf("%s: %v", name, err)
		}
	}
}
