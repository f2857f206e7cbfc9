package replay_test

import (
	"strings"
	"testing"

	"github.com/replay/replay/replay"
)

func TestPattern(t *testing.T) {
	indexOf := replay.Method{
		Class:     replay.Class{Name: "java/lang/String"},
		Name:      "indexOf",
		Signature: "(Ljava/lang/String;)I",
	}
	for text, want := range map[string]bool{
		"java.lang.String::indexOf":                      true,
		"java/lang/String::indexOf":                      true,
		"java.lang.String::indexOf(Ljava/lang/String;)I": true,
		"java.lang.String::indexOf (Ljava.lang.String;)": true,
		"*String::index*":                                true,
		"java.*":                                         true,
		"*":                                              true,
		"java.lang.String::indexOf(I)I":                  false,
		"java.lang.String::index":                        false,
		"String::indexOf":                                false,
		"*::*Of*f":                                       false,
	} {
		if p, err := replay.ParsePattern(text); err != nil || p.Matches(indexOf) != want {
			t.Errorf("%s: got %v, want a match to be %v", text, err, want)
		}
	}
	for text, want := range map[string]string{
		"String::indexOf":             "java.lang.String::indexOf",
		"java.lang.String::indexOff":  "java.lang.String::indexOf",
		"java.lang.String::indexOf()": "java.lang.String::indexOf(Ljava/lang/String;)I",
		"Parcel::weight":              "--top",
	} {
		p, _ := replay.ParsePattern(text)
		if err := p.NoMatch([]replay.Method{indexOf}); !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
	if _, err := replay.ParsePattern("indexOf"); err == nil {
		t.Error("a bare word was accepted")
	}
}
