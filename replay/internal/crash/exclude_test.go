package crash

import "testing"

func TestExcludeOption(t *testing.T) {
	for method, want := range map[string]string{
		"a.B$C::<init>":                               "a.B$C::<init>",
		"a.B::lambda$main$0":                          "a.B::lambda$main$0",
		"a.B$$Lambda$14/0x0000000800c01000::apply":    "a.B$$Lambda*::apply",
		"java.lang.invoke.LambdaForm$MH+0x7f01::call": "java.lang.invoke.LambdaForm$MH*::call",
		"a.KtTest::adds two numbers":                  "a.KtTest::adds*",
		"a.B::m\nlog,*::*":                            "a.B::m*",
	} {
		if got := ExcludeOption(method); got != "-XX:CompileCommand=exclude,"+want {
			t.Errorf("%q: got %q, want %q", method, got, want)
		}
	}
}
