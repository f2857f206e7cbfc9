package crash

import (
	"strings"
	"unicode"
)

// ExcludeOption returns the JVM option, unquoted, that keeps a method such as java.lang.String::length
// away from the compilers in any later run. It returns "" for anything but a method.
func ExcludeOption(method string) string {
	class, name, ok := strings.Cut(method, "::")
	if !ok {
		return ""
	}
	return "-XX:CompileCommand=exclude," + pattern(lastingPrefix(class)) + "::" + pattern(name)
}

// lastingPrefix ends a class name with * where the part that differs between runs begins.
func lastingPrefix(class string) string {
	for _, generated := range []string{"$$Lambda", ".$Proxy", ".GeneratedMethodAccessor", ".GeneratedConstructorAccessor"} {
		if before, _, ok := strings.Cut(class, generated); ok {
			return before + generated + "*"
		}
	}
	for _, address := range []string{"/", "+0x"} {
		if before, _, ok := strings.Cut(class, address); ok {
			return before + "*"
		}
	}
	return class
}

// pattern ends a name with * at the first character that CompileCommand has no way to spell.
func pattern(name string) string {
	const longest = 250 // the VM reads 255 bytes of a name
	special := name == "<init>" || name == "<clinit>"
	for i, r := range name {
		if i > longest || !special && (!unicode.IsPrint(r) || r == unicode.ReplacementChar || strings.ContainsRune(" ,:;()[]<>", r)) {
			return name[:i] + "*"
		}
	}
	return name
}
