package jdk

import "testing"

func TestVersionsInEverySpelling(t *testing.T) {
	for text, want := range map[string]string{
		"21.0.1+12-LTS":            "21.0.1",
		"25-ea+3":                  "25",
		"25+36":                    "25",
		"11.0.16.1+1":              "11.0.16",
		"17.0.9+9-Ubuntu-1_22.04":  "17.0.9",
		"22-internal-adhoc.me.jdk": "22",
		"1.8.0_472-b08":            "8u472",
		"1.8.0_392-8u392-ga-1-b08": "8u392",
		"1.8.0-internal":           "8",
		"7.0_03-b04":               "7u3",
		"8u472":                    "8u472",
	} {
		if v, ok := ParseVersion(text); !ok || Name(v) != want {
			t.Errorf("%s is read as %s, %t; want %s", text, Name(v), ok, want)
		}
	}
	for _, text := range []string{"", "unknown", "0", "1..2", "99999999999999999999"} {
		if v, ok := ParseVersion(text); ok {
			t.Errorf("%q is read as %s", text, v)
		}
	}
}

func FuzzParseVersion(f *testing.F) {
	f.Add("1.8.0_472-b08")
	f.Fuzz(func(t *testing.T, text string) {
		if v, ok := ParseVersion(text); ok == (v == Version{}) {
			t.Errorf("%q is read as %s, %t", text, v, ok)
		}
	})
}
