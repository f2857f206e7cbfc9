package crash

import (
	"strings"
	"unicode"

	"github.com/replay/replay/replay/internal/java"
)

// ExcludeOption returns the JVM option, unquoted, that keeps a method such as java.lang.String::length
// away from the compilers in any later run. It returns "" for anything but a method.
func ExcludeOption(method string) string {
	class, name, ok := strings.Cut(method, "::")
	if !ok {
		return ""
	}
	if prefix, cut := java.LastingPrefix(class); cut {
		class = prefix + "*"
	}
	return "-XX:CompileCommand=exclude," + pattern(class) + "::" + pattern(name)
}

// pattern ends a name with * at the first character that CompileCommand has no way to spell.
func pattern(name string) string {
	const longest = 250 // the VM reads 255 bytes of a name
	special := name == "<init>" || name == "<clinit>"
	for i, r := range name {
		unspellable := !unicode.IsPrint(r) || r == unicode.ReplacementChar || strings.ContainsRune(" ,:;()[]<>", r)
		if i > longest || unspellable && !special {
			return name[:i] + "*"
		}
	}
	return name
}
