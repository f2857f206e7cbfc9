package replay

import "strings"

// name writes a class, method or field name or a signature, after a space.
func (w *writer) name(s string) {
	w.raw(" ")
	switch {
	case isPlain(s):
		w.raw(s)
	case w.Faults.Escapes:
		for _, unit := range DecodeUTF16(s) {
			w.text = appendEscaped(w.text, unit)
		}
	case needsQuotes(s):
		w.raw(`"` + s + `"`)
	default:
		w.raw(s)
	}
}

func isPlain(s string) bool {
	for i := range len(s) {
		if s[i] <= ' ' || s[i] > '~' {
			return false
		}
	}
	return !strings.HasPrefix(s, "@")
}

func needsQuotes(s string) bool {
	return strings.ContainsAny(s, " \t") || strings.HasPrefix(s, "@")
}

// Spellable reports whether a name can be written so that the VM's parser
// reads it back. That parser has no working escape.
func Spellable(name string) bool {
	if strings.Contains(name, `"`) && (needsQuotes(name) || name[0] == '"') {
		return false
	}
	return name != "" && !strings.ContainsAny(name, "\\\n\r\x00")
}

// appendEscaped spells a UTF-16 unit as the VM's writer does.
func appendEscaped(text []byte, unit uint16) []byte {
	if unit >= ' ' && unit <= '~' {
		return append(text, byte(unit))
	}
	const hex = "0123456789abcdef"
	return append(text, '\\', 'u', hex[unit>>12], hex[unit>>8&15], hex[unit>>4&15], hex[unit&15])
}

// appendStringUnit spells a UTF-16 unit of a string in modified UTF-8. What would
// end the token or the line, or drive a terminal, takes the overlong two-byte
// form, which the VM's decoder accepts.
func appendStringUnit(text []byte, unit uint16) []byte {
	switch {
	case unit >= ' ' && unit <= '~' && unit != '"' && unit != '\\':
		return append(text, byte(unit))
	case unit < 0x800:
		return append(text, 0xc0|byte(unit>>6), 0x80|byte(unit&0x3f))
	default:
		return append(text, 0xe0|byte(unit>>12), 0x80|byte(unit>>6&0x3f), 0x80|byte(unit&0x3f))
	}
}

// DecodeUTF16 decodes modified UTF-8 as the VM does: overlong forms count, and
// a byte that starts no sequence stands for itself.
func DecodeUTF16(s string) []uint16 {
	units := make([]uint16, 0, len(s))
	continues := func(i int) bool { return i < len(s) && s[i]&0xc0 == 0x80 }
	for i := 0; i < len(s); i++ {
		unit := uint16(s[i])
		switch {
		case unit&0xe0 == 0xc0 && continues(i+1):
			unit = unit&0x1f<<6 | uint16(s[i+1]&0x3f)
			i++
		case unit&0xf0 == 0xe0 && continues(i+1) && continues(i+2):
			unit = unit<<12 | uint16(s[i+1]&0x3f)<<6 | uint16(s[i+2]&0x3f)
			i += 2
		}
		units = append(units, unit)
	}
	return units
}
