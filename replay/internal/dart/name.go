package dart

import (
	"cmp"
	"encoding/binary"
	"strings"
	"unicode/utf16"

	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/plain"
)

const (
	maxNameLength = 1024
	topLevelClass = "::"
	// unknownName stands for a name that cannot be read.
	unknownName = "?"
)

// An identifier is a view of a string in the image. It is empty if that cannot be read.
type identifier struct {
	data  []byte
	utf16 bool // rather than Latin-1
}

// A functionName is that of a function and of its class.
type functionName struct {
	class, name identifier
	stub        bool // the code's owner is no function
}

// functionName returns what can be read of the name of a Code's owner, and why not more.
func (h *heap) functionName(v value) (n functionName, err error) {
	var function layout.Object
	nameErr := layout.Try(func() {
		owner := field(h.code.at(v), "owner")
		n.stub = !h.is(owner, &h.function)
		if !n.stub {
			function = h.function.at(owner)
			n.name = h.identifier(field(function, "name"))
		}
	})
	if function.IsNull() {
		return n, nameErr
	}
	classErr := layout.Try(func() {
		owner := field(function, "owner")
		if h.is(owner, &h.patchClass) {
			owner = field(h.patchClass.at(owner), "patched_class")
		}
		if h.is(owner, &h.class) {
			n.class = h.identifier(field(h.class.at(owner), "name"))
		}
	})
	return n, cmp.Or(nameErr, classErr)
}

// title returns "Class.name" for a Code. The text itself shows what is missing.
func (h *heap) title(v value) string {
	n, _ := h.functionName(v)
	return n.String()
}

func (n functionName) String() string {
	switch class := n.class.String(); {
	case n.stub:
		return "(stub)"
	case class == topLevelClass, class == unknownName && n.name.data == nil:
		return n.name.String()
	default:
		return class + "." + n.name.String()
	}
}

func (h *heap) identifier(v value) (id identifier) {
	width := 1
	id.utf16 = h.is(v, &h.twoByteString)
	if id.utf16 {
		width = 2
	} else if !h.is(v, &h.oneByteString) {
		return id
	}
	object := h.oneByteString.at(v)
	id.data = h.Bytes(object.AddressOf("data"), width*max(0, min(int(field(object, "length").smi()), maxNameLength)))
	return id
}

// String returns the identifier as the programmer wrote it, and fit for a terminal or a table.
func (id identifier) String() string {
	if id.data == nil {
		return unknownName
	}
	name := make([]rune, 0, 64)
	if id.utf16 {
		units := make([]uint16, len(id.data)/2)
		for i := range units {
			units[i] = binary.LittleEndian.Uint16(id.data[2*i:])
		}
		name = utf16.Decode(units)
	} else {
		for _, latin1 := range id.data {
			name = append(name, rune(latin1))
		}
	}
	return plain.Text(string(withoutKeys(name)))
}

// withoutKeys drops the library keys that the VM adds to private names, as in _Box@7315._fill@7315.
func withoutKeys(name []rune) []rune {
	kept, inKey := name[:0], false
	for _, r := range name {
		inKey = r == '@' || inKey && strings.ContainsRune("0123456789abcdefx", r)
		if !inKey {
			kept = append(kept, r)
		}
	}
	return kept
}
