package replay

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/replay/replay/fixtures"
)

const compared = `version 2
# 7 ciObject found
instanceKlass  @bci A run ()V 7 <appendix> argL0 ; # A$$Lambda+0x00000001
ciInstanceKlass A 1 1 4 1 7 100
staticfield A RATE F 1069547520
staticfield A TASK Ljava/lang/Runnable; A$$Lambda+0x00000001
ciMethod A run ()V 8 0 1 0 -1
ciMethodData A run ()V 2 9 orig 20 1 0 0 0 0 0 0 0 0 0 0 0 55 55 55 55 0 3 0 0 data 16 0x10007 0x5 0x50 0x6 ` +
	`0x40005 0x0 0x7f0000000010 0x1 0x7f0000000020 0x2 0x9 0x0 0xc 0x2 0x0 0x7f0000000032 oops 2 6 B 8 C methods 0
compile A run ()V -1 4 inline 4 0 -1 0 A run ()V 1 4 0 B get ()I 2 1 0 D get ()I 1 4 0 C get ()I
`

func TestCompare(t *testing.T) {
	const run = "A::run()V"
	for name, c := range map[string]struct {
		edits []string
		want  []Difference
	}{
		"addresses": {[]string{"0x7f00", "0x7e11", "+0x00000001", "+0x00000002"}, nil},
		"padding":   {[]string{"55 55", "0 9"}, nil},
		"comments":  {[]string{"7 ciObject", "8 ciObject"}, nil},
		"spelling":  {[]string{"1069547520", "1.5", "\n", "\r\n"}, nil},
		"order of rows": {
			[]string{"10 0x1 0x7f0000000020 0x2", "10 0x2 0x7f0000000020 0x1", "6 B 8 C", "6 C 8 B"},
			nil,
		},
		"order of calls": {
			[]string{
				"1 4 0 B get ()I 2 1 0 D get ()I 1 4 0 C get ()I",
				"1 4 0 C get ()I 1 4 0 B get ()I 2 1 0 D get ()I",
			},
			nil,
		},
		"branch": {[]string{"0x5 0x50", "0x0 0x50"}, []Difference{
			{
				"ciMethodData", run, "bci 1",
				"branch taken 5, not taken 6, displacement 80", "branch taken 0, not taken 6, displacement 80",
			},
		}},
		"receiver": {
			[]string{"8 C", "8 E"},
			[]Difference{{"ciMethodData", run, "bci 4", "virtual-call 0 [B=1 C=2]", "virtual-call 0 [B=1 E=2]"}},
		},
		"null seen": {
			[]string{"00032", "00033"},
			[]Difference{{
				"ciMethodData", run, "parameters",
				"parameter-types 2 0 several", "parameter-types 2 0 several/null",
			}},
		},
		"trap count": {
			[]string{"55 0 3", "55 0 4"},
			[]Difference{{"ciMethodData", run, "traps for null_check", "3", "4"}},
		},
		"static": {[]string{"1069547520", "2.5"}, []Difference{{"staticfield", "A.RATE", "", "1.5", "2.5"}}},
		"constant": {
			[]string{"7 100", "7 7"},
			[]Difference{{"ciInstanceKlass", "A", "constant 3", "unresolved class", "resolved class"}},
		},
		"counter": {
			[]string{"()V 8 0", "()V 16 0"},
			[]Difference{{"ciMethod", run, "invocation counter", "8", "16"}},
		},
		"level": {
			[]string{"-1 4", "-1 3"},
			[]Difference{{"compile", run, "", "level 4, entry bci -1", "level 3, entry bci -1"}},
		},
		"unread lines": {[]string{"# 7", "7"}, []Difference{{"unreadable", "7 ciObject found", "", "", "present"}}},
		"caller": {[]string{"2 1 0 D get ()I 1 4 0 C get ()I", "1 4 0 C get ()I 2 1 0 D get ()I"}, []Difference{
			{"inline", "D::get()I at bci 1 of B::get, depth 2", "", "inlined", ""},
			{"inline", "D::get()I at bci 1 of C::get, depth 2", "", "", "inlined"},
		}},
	} {
		edited := strings.NewReplacer(c.edits...).Replace(compared)
		if edited == compared {
			t.Errorf("%s: the edit changes nothing", name)
		}
		if diff := cmp.Diff(c.want, Compare(mustRead(t, compared), mustRead(t, edited))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestOrderOfLinesDoesNotCount(t *testing.T) {
	text := fileText(t, fixtures.Replay(t, fixtures.JDK25))
	lines := slices.Collect(strings.Lines(text))
	slices.Sort(lines[1:]) // the version says how to read the rest
	if differences := Compare(mustRead(t, text), mustRead(t, strings.Join(lines, ""))); differences != nil {
		t.Error(differences)
	}
}
