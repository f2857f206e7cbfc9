package engine

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestUserOptionsMeanTheSameInAnotherFolder(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for name, content := range map[string]string{
		"a.jar": "", "notes.txt": "", "more": "\ufeff-Xint # why\r'-Da=b c'",
		"joined": `-cp "a` + string(filepath.ListSeparator) + "\\\r\n   b\"\r\n",
	} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	in := func(name string) string { return filepath.Join(dir, name) }
	for typed, want := range map[string]UserOptions{
		"-XX:+PerfDataSaveToFile": {Options: []string{"-XX:+PerfDataSaveToFile"}},
		"-XX:LogFile=log":         {Options: []string{"-XX:LogFile=" + in("log")}},
		"-cp *":                   {ClassPath: []string{in("a.jar")}},
		"--class-path=classes":    {ClassPath: []string{in("classes")}},
		"-p mods":                 {Options: []string{"--module-path=" + in("mods")}, MoreClasses: true},
		"-Xbootclasspath/a:boot":  {Options: []string{"-Xbootclasspath/a:" + in("boot")}, MoreClasses: true},
		"@joined":                 {ClassPath: []string{in("a"), in("b")}},
		"-jar a.jar -v":           {ClassPath: []string{in("a.jar")}, Program: []string{"-v"}},
		"-ea Main -Xint":          {Options: []string{"-ea"}, Program: []string{"Main", "-Xint"}},
		"-m app/a.Main":           {Options: []string{"--add-modules=app"}},
		"--add-opens a/b=c":       {Options: []string{"--add-opens=a/b=c"}},
		"--patch-module m=p":      {Options: []string{"--patch-module=m=" + in("p")}, MoreClasses: true},
		"-javaagent:a.jar=b:c":    {Options: []string{"-javaagent:" + in("a.jar") + "=b:c"}},
		"-XX:AOTCache=app.aot":    {Options: []string{"-XX:AOTCache=" + in("app.aot")}},
		"-Xlog:gc:log:uptime":     {Options: []string{`-Xlog:gc:file="` + in("log") + `":uptime`}},
		"-Xlog:gc:stderr":         {Options: []string{"-Xlog:gc:stderr"}},
		"@more":                   {Options: []string{"-Xint", "-Da=b c"}},
	} {
		got, err := ParseUserOptions(strings.Fields(typed))
		if err != nil {
			t.Fatal(err)
		}
		equal(t, want, got)
	}
	for _, typed := range []string{"-cp", "@absent"} {
		if _, err := ParseUserOptions([]string{typed}); err == nil {
			t.Errorf("%s is accepted", typed)
		}
	}
}
