package plain

import "testing"

func TestEachShellHasItsQuoting(t *testing.T) {
	shell := func(system, variable string) func(string) string {
		return shellOf(system, func(name string) string { return map[string]string{variable: "set"}[name] })
	}
	shells := [...]func(string) string{shell("linux", "PROMPT"), shell("windows", "PROMPT"), shell("windows", "")}
	for word, want := range map[string][len(shells)]string{
		"case":           {"case", "case", "case"},
		"":               {"''", `""`, `""`},
		`C:\a\case`:      {`'C:\a\case'`, `C:\a\case`, `C:\a\case`},
		`C:\my case`:     {`'C:\my case'`, `"C:\my case"`, `"C:\my case"`},
		`my case\`:       {`'my case\'`, `"my case\\"`, `'my case\'`},
		"-Da.b=c":        {"-Da.b=c", `"-Da.b=c"`, `"-Da.b=c"`},
		"exclude,A$B::m": {"'exclude,A$B::m'", `"exclude,A$B::m"`, "'exclude,A$B::m'"},
		"%PATH%":         {"%PATH%", `""^%"PATH"^%""`, "'%PATH%'"},
		`a" & b`:         {`'a" & b'`, `"a"" & b"`, `'a" & b'`},
		"$(a)'’":         {`'$(a)'\''’'`, `"$(a)'’"`, "'$(a)''’’'"},
	} {
		for i, quote := range shells {
			if got := quote(word); got != want[i] {
				t.Errorf("shell %d spells %s as %s, not %s", i, word, got, want[i])
			}
		}
	}
	if got := shell("windows", "MSYSTEM")("my case"); got != "'my case'" {
		t.Errorf("Git Bash gets %s", got)
	}
}
