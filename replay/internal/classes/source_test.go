package classes

import "testing"

func TestEntryName(t *testing.T) {
	for name, want := range map[string]string{
		"com/example/Outer$Inner":   "com/example/Outer$Inner",
		"Gr\u00f6\u00dfe":           "Gr\u00f6\u00dfe",
		"\xed\xa0\xbd\xed\xb3\xa6":  "\U0001F4E6", // a surrogate pair, as class files spell it
		"../../x":                   "",
		"a/../../x":                 "",
		"/etc/x":                    "",
		`..\x`:                      "",
		"C:/x":                      "",
		"a//b":                      "",
		"nul\xc0\x80":               "",
		"\xc0\xae\xc0\xae\xc0\xafx": "", // ../x in overlong forms
		"half\xed\xa0\xbd":          "",
		"":                          "",
	} {
		if got := EntryName(name); got != want {
			t.Errorf("EntryName(%q) = %q, want %q", name, got, want)
		}
	}
}
