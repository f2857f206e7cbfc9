package profile

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/replay/replay/replay"
)

// ClassName spells a class as JVMCI's toJavaName does: int[], Main$$Lambda/0x1234.
func ClassName(c replay.Class) string {
	if c.Name == "" {
		return c.String()
	}
	element := strings.TrimLeft(c.Name, "[")
	dimensions := len(c.Name) - len(element)
	if dimensions > 0 {
		if i := strings.Index("BCDFIJSZ", element); len(element) == 1 && i >= 0 {
			element = [...]string{"byte", "char", "double", "float", "int", "long", "short", "boolean"}[i]
		} else {
			element = strings.TrimSuffix(strings.TrimPrefix(element, "L"), ";")
		}
	}
	name := strings.ReplaceAll(element, "/", ".")
	if stem, address, hidden := replay.CutAddress(name); hidden {
		name = stem + "/" + address
	}
	return text(name) + strings.Repeat("[]", dimensions)
}

// MethodName spells a method as Java and an hs_err file do: java.lang.String::length.
func MethodName(m replay.Method) string { return ClassName(m.Class) + "::" + text(m.Name) }

// text turns the VM's modified UTF-8 into the standard kind.
func text(name string) string {
	if utf8.ValidString(name) {
		return name
	}
	return string(utf16.Decode(replay.DecodeUTF16(name)))
}
