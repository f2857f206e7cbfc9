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
	for name, content := range map[string]string{"a.jar": "", "notes.txt": "", "more": "-Xint # why\n'-Da=b c'"} {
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
		"-p mods":                 {Options: []string{"-p", in("mods")}, MoreClasses: true},
		"-Xbootclasspath/a:boot":  {Options: []string{"-Xbootclasspath/a:" + in("boot")}, MoreClasses: true},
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
