package replay

import (
	"fmt"
	"strings"
	"testing"

	"github.com/replay/replay/fixtures"
)

// kindsOf lists each problem's line and kind.
func kindsOf(problems []Problem) string {
	var kinds []string
	for _, p := range problems {
		kinds = append(kinds, fmt.Sprint(p.Line, " ", p.Kind))
	}
	return strings.Join(kinds, ", ")
}

type faultCase struct{ name, text, kinds, repaired string }

func faultCases() []faultCase {
	const (
		text    = "staticfield A S Ljava/lang/String; "
		hidden  = "A$$Lambda+0x00007f0000001000"
		profile = "ciMethodData A run ()V 2 9 orig 0 data "
		jdk20   = "version 2\nciInstanceKlass java/lang/ref/Finalizer 1 1 1\n"
		boot    = "staticfield java/io/File separator Ljava/lang/String; \"\\\"\n" +
			"staticfield java/lang/Math X D 4607182418800017408\n"
	)
	long := strings.Repeat("x", maxPiece-len(`"`))
	return []faultCase{
		{"glued", text + `"a"instanceKlass B` + "\n", "1 glued", text + "\"a\"\ninstanceKlass B\n"},
		{"Latin-1", text + `"caf\uffff"` + "\n", "1 lost-text, 1 escape", text + "\"caf\uffff\"\n"},
		{"escape in a string", text + `"\u03bbx"` + "\n", "1 escape", text + "\"λx\"\n"},
		{"escape in a name", `instanceKlass p/\u03bbx` + "\n", "1 escape", "instanceKlass p/λx\n"},
		{"quote", text + `"a"b"` + "\n", "1 unescaped", text + "\"a\xc0\xa2b\"\n"},
		{"backslash", text + `"C:\new"` + "\n", "1 unescaped", text + "\"C:\xc1\x9cnew\"\n"},
		{"line end", text + `"\u000a\u0000"` + "\n", "1 escape", text + "\"\xc0\x8a\xc0\x80\"\n"},
		{"long string", text + `"` + long[1:] + "\n", "1 lost-text", text + `"` + long[1:] + "\"\n"},
		{
			"long and glued",
			text + `"` + long + "instanceKlass B\n",
			"1 glued, 1 lost-text",
			text + `"` + long + "\"\ninstanceKlass B\n",
		},
		{"float", "staticfield A F F 1069547520\n", "1 float-bits", "staticfield A F F 1.5\n"},
		{"double", "staticfield A D D -4616189618054758400\n", "1 float-bits", "staticfield A D D -1.0\n"},
		{"zero", "staticfield A D D 0\n", "", "staticfield A D D 0\n"},
		{"null", text + "null\nstaticfield A N [I null\n", "1 null-word, 2 null-word", ""},
		{
			"string as object",
			"staticfield A O Ljava/lang/Object; \"a\"\n",
			"1 wrong-value",
			"staticfield A O Ljava/lang/Object; java/lang/String\n",
		},
		{"array as object", "staticfield A O Ljava/lang/Object; 4\n", "1 wrong-value", ""},
		{"hidden instance", "staticfield A O Ljava/lang/Runnable; " + hidden + "\n", "1 unloadable-class", ""},
		{"spun class", "instanceKlass java/lang/invoke/BoundMethodHandle$Species_LJD\n", "1 unloadable-class", ""},
		{
			"anonymous class",
			"instanceKlass A$$Lambda$12\ninstanceKlass A$1\n",
			"1 unloadable-class",
			"instanceKlass A$1\n",
		},
		{
			"hidden receiver", profile + "6 0x10005 0x0 0x7f00 0x1 0x0 0x0 oops 1 2 " + hidden + "\n",
			"1 unloadable-class", profile + "6 0x10005 0x0 0x0 0x1 0x0 0x0 oops 0\n",
		},
		{
			"hidden callee",
			"compile A run ()V -1 4 inline 4 0 -1 A run ()V 1 1 " + hidden + " get ()I 2 0 B get ()I 1 5 C get ()I\n",
			"1 unloadable-class",
			"compile A run ()V -1 4 inline 2 0 -1 A run ()V 1 5 C get ()I\n",
		},
		{
			"intrinsic",
			"ciMethod java/lang/invoke/MethodHandle invokeBasic (J)J 0 0 1 0 -1\n",
			"1 undeclared-method",
			"",
		},
		{
			"array on JDK 20",
			jdk20 + "staticfield A N [LB; 2 [LB;\n",
			"3 wrong-value",
			jdk20 + "staticfield A N [LB; 2\n",
		},
		{
			"space in a name",
			"ciMethod A it works ()V 0 0 1 0 -1\n",
			"1 unescaped",
			"ciMethod A \"it works\" ()V 0 0 1 0 -1\n",
		},
		{
			"unlisted pointer",
			profile + "4 0x1000a 0x1 0x1 0x7f01 oops 0\n",
			"1 dangling-pointer",
			profile + "4 0x1000a 0x1 0x1 0x1 oops 0\n",
		},
		{"damaged record", profile + "2 0x10063 0x0 oops 0\n", "1 damaged-profile", ""},
		{"index past the data", profile + "2 0x10002 0x0 oops 1 2 B\n", "1 syntax", ""},
		{"index of a counter", profile + "2 0x10002 0x99 oops 1 1 B\n", "1 damaged-profile", ""},
		{"too few cells", profile + "3 0x10002 0x0 oops 0\n", "1 syntax", ""},
		{"too many tags", "ciInstanceKlass A 1 1 2 7 7\n", "1 syntax", ""},
		{
			"second profile",
			profile + "0 oops 0\n" + profile + "2 0x2 0x1 oops 0\n",
			"2 duplicate",
			profile + "0 oops 0\n",
		},
		{
			"short inline list",
			"compile A run ()V -1 4 inline 2 0 -1 A run ()V 1 1 B get (Ljava/la\n",
			"1 cut-off",
			"compile A run ()V -1 4 inline 1 0 -1 A run ()V\n",
		},
		{"statics of boot classes are skipped", boot, "", boot},
	}
}

func TestEachFaultIsNamedAndRepaired(t *testing.T) {
	for _, c := range faultCases() {
		doc := mustRead(t, c.text+compileLine)
		before := string(doc.Bytes())
		if got := kindsOf(doc.Check(nil)); got != c.kinds {
			t.Errorf("%s: got %q, want %q: %v", c.name, got, c.kinds, doc.Check(nil))
		}
		repaired := string(doc.Repair(nil))
		if repaired != c.repaired+compileLine {
			t.Errorf("%s: repaired as %q, want %q", c.name, repaired, c.repaired+compileLine)
		}
		if left := mustRead(t, repaired).Check(nil); left != nil {
			t.Errorf("%s: left %v", c.name, left)
		}
		if string(doc.Bytes()) != before {
			t.Errorf("%s: the repair changed the document", c.name)
		}
	}
}

func TestWhatCannotBeRepaired(t *testing.T) {
	for text, kinds := range map[string]string{
		"":                                    "1 no-compile",
		"instanceKlass A\n":                   "1 no-compile",
		`compile A\B run ()V -1 4` + "\n":     "1 unescaped",
		"compile A\"\tB it works ()V -1 4\n":  "1 unescaped",
		"compile A run ()V -1 7\n":            "1 bad-compile",
		"version 3\n" + compileLine:           "1 newer-format",
		"compile A+0x00000001 run ()V -1 4\n": "1 unloadable-class",
		"compile A run ()V -1 4 inline 1 0 -1 0 A run ()V\n":                 "1 bad-compile",
		"compile A run ()V -1 4 inline 2 0 -1 A run ()V 2 1 B get ()I\n":     "1 bad-compile",
		"ciInstanceKlass A 1 1 2 7\nciInstanceKlass A 1 1 1\n" + compileLine: "2 duplicate",
	} {
		doc := mustRead(t, text)
		problems := doc.Check(nil)
		if kindsOf(problems) != kinds || problems[0].Repair != "" || string(doc.Repair(nil)) != text {
			t.Errorf("%q: got %v, want %s", text, problems, kinds)
		}
	}
}

func TestSuppliedClassesAreLoadable(t *testing.T) {
	doc := mustRead(t, "instanceKlass jdk/proxy2/$Proxy7\ninstanceKlass jdk/proxy2/$Proxy8\n"+compileLine)
	if got := kindsOf(
		doc.Check(func(name string) bool { return name == "jdk/proxy2/$Proxy7" }),
	); got != "2 unloadable-class" {
		t.Error(got)
	}
}

// A cut anywhere must show, unless all that the compile line needs is there.
func TestEveryCutIsNoticed(t *testing.T) {
	whole := strings.Index(everyKind, " inline")
	for cut := len("version 2"); cut < len(everyKind); cut++ {
		sound := cut == whole || cut == whole+1 || cut == len(everyKind)-1
		if problems := mustRead(t, everyKind[:cut]).Check(nil); sound != (problems == nil) {
			t.Errorf("%q has the problems %v", everyKind[:cut], problems)
		}
	}
}

func TestTheVMsOwnFaults(t *testing.T) {
	for version, want := range map[string][]ProblemKind{
		fixtures.JDK8:  {FloatBits, NullWord, WrongValue, Unloadable, DanglingPointer},
		fixtures.JDK11: {FloatBits, NullWord, WrongValue, Unloadable, Glued},
		fixtures.JDK17: {FloatBits, NullWord, WrongValue, Unloadable, Glued},
		fixtures.JDK21: {FloatBits, WrongValue, Unloadable},
		fixtures.JDK25: {FloatBits, WrongValue, Unloadable},
	} {
		doc := mustRead(t, fileText(t, fixtures.Replay(t, version)))
		found := kindsOf(doc.Check(nil))
		for _, kind := range append(want, Escape, Unescaped) {
			if !strings.Contains(found, kind.String()) {
				t.Errorf("JDK %s: no problem of the kind %v", version, kind)
			}
		}
		if left := mustRead(t, string(doc.Repair(nil))).Check(nil); left != nil {
			t.Errorf("JDK %s: left %v", version, left)
		}
	}
}
