package unwind

import (
	"encoding/binary"
	"errors"
	"testing"

	"github.com/replay/replay/core"
)

// What GNU as makes for amd64, less the length and an FDE's pointer to its CIE.
const (
	commonBytes = "\x00\x00\x00\x00\x01zR\x00\x01\x78\x10\x01\x1b\x0c\x07\x08\x90\x01\x00\x00"
	// At 0x1000 for 0x200 bytes: push %rbp; mov %rsp,%rbp; an early return at 0x110b.
	functionBytes = "\x00\xf0\xff\xff\x00\x02\x00\x00\x00" +
		"\x41\x0e\x10\x86\x02\x43\x0d\x06\x03\x07\x01\x0a\x0c\x07\x08\xc6\x41\x0b"
)

func decode(common, function string, pc core.Address) (*rules, error) {
	e, err := parseCommon(&cursor{b: []byte(common), order: binary.LittleEndian})
	if err != nil {
		return nil, err
	}
	return e.rulesAt(&cursor{b: []byte(function), at: 0x2000, order: binary.LittleEndian}, pc)
}

func TestRules(t *testing.T) {
	const rbp, rsp, rip = 6, 7, 16
	for pc, want := range map[core.Address]struct {
		base             uint64
		offset, rbpSaved int64
	}{
		0x1000: {rsp, 8, 0}, 0x1001: {rsp, 16, -16}, 0x1003: {rsp, 16, -16}, 0x1004: {rbp, 16, -16},
		0x110a: {rbp, 16, -16}, 0x110b: {rsp, 8, 0}, 0x110c: {rbp, 16, -16}, 0x11ff: {rbp, 16, -16},
	} {
		r, err := decode(commonBytes, functionBytes, pc)
		if err != nil {
			t.Fatal(err)
		}
		if r.cfa.register != want.base || r.cfa.offset != want.offset || r.registers[rbp].offset != want.rbpSaved ||
			r.registers[rip].offset != -8 {
			t.Errorf("at %v: CFA %+v, rbp %+v; want %+v", pc, r.cfa, r.registers[rbp], want)
		}
	}
	for _, pc := range []core.Address{0xfff, 0x1200} {
		if _, err := decode(commonBytes, functionBytes, pc); !errors.Is(err, errNoEntry) {
			t.Errorf("at %v: %v", pc, err)
		}
	}
}

func TestRareInstructions(t *testing.T) {
	const negateWithPC, savedAbove = "\x2c", "\x2f\x06\x02"
	r, err := decode(commonBytes, functionBytes[:9]+negateWithPC+savedAbove, 0x1000)
	if err != nil || r.registers[6].offset != 16 {
		t.Errorf("got %+v, %v", r, err)
	}
}

func FuzzEntries(f *testing.F) {
	f.Add(commonBytes, functionBytes, uint16(0x1100))
	f.Fuzz(func(t *testing.T, common, function string, pc uint16) {
		if r, err := decode(common, function, core.Address(pc)); r == nil && err == nil {
			t.Error("neither rules nor an error")
		}
	})
}
