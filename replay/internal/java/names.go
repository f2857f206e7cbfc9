package java

import "strings"

// ClassName returns the printed name of a class, given its internal one: java.lang.String, int[] or
// Main$$Lambda/0x00007f0001000a00. That is how Java's own stack traces and an hs_err file spell it.
func ClassName(internal string) string {
	if strings.HasPrefix(internal, "[") {
		return Type(internal).String()
	}
	name := strings.ReplaceAll(internal, "/", ".")
	if stem, address, hidden := CutAddress(name); hidden {
		name = stem + "/" + address
	}
	return Decode(name)
}

// MethodName returns the printed name of a method, given the internal names of its class and itself:
// java.lang.String::length.
func MethodName(class, method string) string { return ClassName(class) + "::" + Decode(method) }

// InternalName is the reverse of [ClassName], for a class that is no array. It takes slashes for dots too.
func InternalName(printed string) string {
	name := strings.ReplaceAll(Encode(printed), ".", "/")
	return strings.ReplaceAll(name, "/0x", "+0x")
}

// FrameMethod returns the printed name of the method in a stack frame as HotSpot writes it: "a.B.m(I)V+12" gives
// "a.B::m". A name that is already printed stays as it is.
func FrameMethod(frame string) string {
	name := frame[:descriptorIn(frame)]
	name = strings.Replace(Decode(strings.TrimSpace(name)), "+0x", "/0x", 1) // a hidden class is spelled both ways
	dot := strings.LastIndexByte(name, '.')
	if dot < 0 || strings.Contains(name, "::") {
		return name
	}
	return name[:dot] + "::" + name[dot+1:]
}

// descriptorIn returns where the method's name ends in a frame's text. The name may hold a parenthesis itself.
func descriptorIn(frame string) int {
	first := strings.IndexByte(frame, '(')
	for at := first; at >= 0 && at < len(frame); at++ {
		if frame[at] != '(' {
			continue
		}
		descriptor := frame[at:]
		if end := strings.IndexAny(descriptor[1:], " +("); end >= 0 {
			descriptor = descriptor[:end+1]
		}
		if IsMethodType(descriptor) {
			return at
		}
	}
	if first < 0 || strings.Contains(frame[:first], "::") {
		return len(frame)
	}
	return first
}

// FrameText spells a method, given in internal form, as HotSpot does in a stack frame: a.B.m(I)V.
func FrameText(class, method, descriptor string) string {
	return Decode(strings.ReplaceAll(class, "/", ".") + "." + method + descriptor)
}

// ElementClass returns the internal name of an array class's innermost element, or "" if that is primitive.
// Any other class is its own element.
func ElementClass(internal string) string {
	if strings.HasPrefix(internal, "[") {
		return Type(internal).Element().Class()
	}
	return internal
}

// lookalikes pairs each character that HotSpot's parser cannot read in a name with one that looks like it.
func lookalikes() *strings.Replacer {
	return strings.NewReplacer(`"`, "\u201d", `\`, "\u2216", "\n", "\u240a", "\r", "\u240d")
}

// Respell returns a name or a descriptor as a case has it, in its replay files and in its jar.
func Respell(name string) string {
	if !strings.ContainsAny(name, "\"\\\n\r") {
		return name
	}
	return lookalikes().Replace(name)
}
