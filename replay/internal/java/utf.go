package java

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Decode turns modified UTF-8 into the standard kind. Text that is already standard stays as it is, and a lone
// surrogate becomes U+FFFD.
func Decode(modified string) string {
	if utf8.ValidString(modified) {
		return modified
	}
	return string(utf16.Decode(Units(modified)))
}

// Encode turns standard UTF-8 into the modified kind.
func Encode(text string) string { return FromUnits(utf16.Encode([]rune(text))) }

// Units decodes modified UTF-8 into UTF-16 as the VM does: overlong forms count, and a byte that starts no
// sequence stands for itself.
func Units(modified string) []uint16 {
	units := make([]uint16, 0, len(modified))
	continues := func(i int) bool { return i < len(modified) && modified[i]&0xc0 == 0x80 }
	for i := 0; i < len(modified); i++ {
		unit := uint16(modified[i])
		switch {
		case unit&0xe0 == 0xc0 && continues(i+1):
			unit = unit&0x1f<<6 | uint16(modified[i+1]&0x3f)
			i++
		case unit&0xf0 == 0xe0 && continues(i+1) && continues(i+2):
			unit = unit<<12 | uint16(modified[i+1]&0x3f)<<6 | uint16(modified[i+2]&0x3f)
			i += 2
		}
		units = append(units, unit)
	}
	return units
}

// FromUnits encodes UTF-16 as modified UTF-8.
func FromUnits(units []uint16) string {
	text := make([]byte, 0, len(units))
	for _, unit := range units {
		if unit > 0 && unit < utf8.RuneSelf {
			text = append(text, byte(unit))
		} else {
			text = AppendLongForm(text, unit)
		}
	}
	return string(text)
}

// AppendLongForm encodes a unit in two bytes or three, even one that would fit in one. None of them is ASCII.
func AppendLongForm(text []byte, unit uint16) []byte {
	if unit < 0x800 {
		return append(text, 0xc0|byte(unit>>6), 0x80|byte(unit&0x3f))
	}
	return append(text, 0xe0|byte(unit>>12), 0x80|byte(unit>>6&0x3f), 0x80|byte(unit&0x3f))
}

// Unescape undoes the \xABCD or \uABCD with which HotSpot prints a character outside ASCII.
// The result is in modified UTF-8.
func Unescape(name string) string {
	const escapeSize = len(`\x0000`)
	var plain []byte
	for {
		at := strings.IndexByte(name, '\\')
		if at < 0 || at+escapeSize > len(name) {
			return string(plain) + name
		}
		unit, err := strconv.ParseUint(name[at+2:at+escapeSize], 16, 16)
		if err != nil || name[at+1] != 'x' && name[at+1] != 'u' {
			plain, name = append(plain, name[:at+1]...), name[at+1:]
			continue
		}
		plain = append(append(plain, name[:at]...), FromUnits([]uint16{uint16(unit)})...)
		name = name[at+escapeSize:]
	}
}
