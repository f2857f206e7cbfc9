package heap

import (
	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/statics"
)

// maxStringLength is far above any static string, and keeps a damaged length from taking all memory.
const maxStringLength = 1 << 26

// String is the text of a java.lang.String. Finding it reads none of its characters.
type String struct {
	Length int  // in UTF-16 units
	Latin1 bool // a unit takes one byte

	vm    *hotspot.VM
	start core.Address
}

// AsString finds the text of an object, which must be a String.
func (o Object) AsString() String {
	vm, value := o.heap.vm, o.Field("value")
	if value.IsNull() {
		layout.Failf("the String at %v has no characters", o.Address)
	}
	s := String{Length: value.Length(), vm: vm, start: value.elements()}
	if coder, isBytes := o.AddressOf("coder"); isBytes {
		s.Latin1 = vm.Uint(coder, 1) == 0
		if !s.Latin1 {
			s.Length /= 2
		}
	}
	if s.Length > maxStringLength {
		layout.Failf("the String at %v has %d characters, above the limit of %d", o.Address, s.Length, maxStringLength)
	}
	return s
}

// IsWide reports whether the string is known to have a character outside Latin-1.
func (s String) IsWide() bool { return !s.Latin1 && s.vm.BoolFlagOr("CompactStrings", false) }

func (s String) unitSize() int {
	if s.Latin1 {
		return 1
	}
	return 2
}

// Units reads the text, and so lets it into a packed core.
func (s String) Units() []uint16 { return s.decode(s.vm.Bytes(s.start, s.Length*s.unitSize())) }

// Peek reads the text without letting it into a packed core.
func (s String) Peek() []uint16 {
	if s.Length == 0 {
		return nil
	}
	raw, err := s.vm.Image.Peek(s.start, s.Length*s.unitSize())
	if err != nil {
		layout.Fail(err)
	}
	return s.decode(raw)
}

// Mask returns filler of the same length, which a packed core then holds in place of the text.
func (s String) Mask() []uint16 {
	raw := make([]byte, s.Length*s.unitSize())
	for i := range s.Length {
		if s.Latin1 {
			raw[i] = statics.Filler
		} else {
			s.vm.Image.ByteOrder.PutUint16(raw[2*i:], statics.Filler)
		}
	}
	s.vm.Image.Substitute(s.start, raw)
	return s.decode(raw)
}

func (s String) decode(raw []byte) []uint16 {
	units, size := make([]uint16, s.Length), s.unitSize()
	for i := range units {
		units[i] = uint16(s.vm.Decode(raw[i*size:][:size]))
	}
	return units
}
