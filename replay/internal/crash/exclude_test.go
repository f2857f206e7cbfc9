package crash

import (
	"strings"
	"testing"
)

func TestExcludeOption(t *testing.T) {
	for method, want := range map[string]string{
		"a.B$C::<init>":                               "a.B$C::<init>",
		"a.B::lambda$main$0":                          "a.B::lambda$main$0",
		"a.B$$Lambda$14/0x0000000800c01000::apply":    "a.B$$Lambda*::apply",
		"java.lang.invoke.LambdaForm$MH+0x7f01::call": "java.lang.invoke.LambdaForm$MH*::call",
		"jdk.proxy2.$Proxy14::run":                    "jdk.proxy*::run",
		"a.KtTest::adds two numbers":                  "a.KtTest::adds*",
		"a-b.C::foo-impl":                             "a*::foo*",
		"a.B::a*b":                                    "a.B::a*",
		"a.B::größe𝑥":                                 "a.B::größe*",
		"a.B::m\nlog,*::*":                            "a.B::m*",
	} {
		if got := (JVM{}).ExcludeOption(method); got != "-XX:CompileCommand=exclude,"+want {
			t.Errorf("%q: got %q, want %q", method, got, want)
		}
	}
	if got := (JVM{Platform: "windows-amd64"}).ExcludeOption("a.B::größe"); !strings.HasSuffix(got, "::gr*") {
		t.Errorf("on Windows: got %q", got)
	}
}

func TestWithoutC2Options(t *testing.T) {
	for _, test := range []struct{ version, method, want string }{
		{"", "A::m", ""},
		{"1.8.0_31-b13", "A::m", ""},
		{"1.8.0_112-b15", "A::m", "option,A::m,uintx,MaxNodeLimit,4000 dontinline,A::m"},
		{"11.0.1+13", "A::m", "option,A::m,intx,MaxNodeLimit,0 dontinline,A::m"},
		{"25.0.2", "A::m", "MaxNodeLimit,A::m,0 dontinline,A::m"},
		{"25.0.2", "A::log", "MaxNodeLimit,A::lo*,0 dontinline,A::log"},
		{"25.0.2", "A::log-impl", "MaxNodeLimit,A::lo*,0 dontinline,A::log*"},
	} {
		options := JVM{Version: test.version}.WithoutC2Options(test.method)
		if got := strings.ReplaceAll(strings.Join(options, " "), compileCommand, ""); got != test.want {
			t.Errorf("%s on %q: got %q, want %q", test.method, test.version, got, test.want)
		}
	}
}
