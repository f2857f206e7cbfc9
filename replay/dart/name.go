package dart

import (
	"encoding/binary"
	"strings"
	"unicode/utf16"

	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/plain"
)

const (
	maxNameLength = 1024
	topLevelClass = "::"
	// unknownName stands for a name that cannot be read.
	unknownName = "?"
)

// functionName returns "Class.name" for the function that owns a Code. What cannot be read is a
// question mark, and the error says why if the dump lacks it.
func (h *heap) functionName(v value) (string, error) {
	class, name := unknownName, unknownName
	var function layout.Object
	nameErr := layout.Try(func() {
		if owner := field(h.code.at(v), "owner"); h.is(owner, &h.function) {
			function = h.function.at(owner)
			name = h.identifier(field(function, "name"))
		}
	})
	if function.IsNull() {
		return name, nameErr
	}
	classErr := layout.Try(func() {
		owner := field(function, "owner")
		if h.is(owner, &h.patchClass) {
			owner = field(h.patchClass.at(owner), "patched_class")
		}
		if h.is(owner, &h.class) {
			class = h.identifier(field(h.class.at(owner), "name"))
		}
	})
	if nameErr == nil {
		nameErr = classErr
	}
	if class == topLevelClass {
		return name, nameErr
	}
	return class + "." + name, nameErr
}

// identifier reads a string as the programmer wrote it, and fit for a terminal or a table.
func (h *heap) identifier(v value) string {
	width := 1
	if h.is(v, &h.twoByteString) {
		width = 2
	} else if !h.is(v, &h.oneByteString) {
		return unknownName
	}
	object := h.oneByteString.at(v)
	length := int(field(object, "length").smi())
	if length <= 0 {
		return unknownName
	}
	data := h.Bytes(object.AddressOf("data"), width*min(length, maxNameLength))
	name := make([]rune, 0, 64)
	if width == 1 {
		for _, latin1 := range data {
			name = append(name, rune(latin1))
		}
	} else {
		units := make([]uint16, len(data)/width)
		for i := range units {
			units[i] = binary.LittleEndian.Uint16(data[width*i:])
		}
		name = utf16.Decode(units)
	}
	return plain.Text(string(withoutKeys(name)))
}

// withoutKeys drops the library keys that the VM adds to private names, as in _Box@7315._fill@7315.
func withoutKeys(name []rune) []rune {
	kept, inKey := name[:0], false
	for _, r := range name {
		if inKey = r == '@' || inKey && strings.ContainsRune("0123456789abcdefx", r); !inKey {
			kept = append(kept, r)
		}
	}
	return kept
}
