package crash_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/replay/replay/fixtures"
	"github.com/replay/replay/replay/internal/crash"
	"github.com/replay/replay/replay/internal/java/classfile"
)

// Each release must start with the options, and obey them, for names that only other languages allow.
func TestOptionsOnRealJVMs(t *testing.T) {
	names := []string{"plain", "log", "foo-impl", "a*b", "f (x)", "q'r", "w\"é"}
	placeholders := []string{"m0", "m1", "m2", "m3", "m4", "m5", "m6"}
	classes := fixtures.Compile(t, fixtures.JDK(t, fixtures.JDK8), os.DirFS("testdata"), "Odd.java")
	path := filepath.Join(classes, "Odd.class")
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	class, err := classfile.Parse(content)
	if err != nil {
		t.Fatal(err)
	}
	for i, name := range names {
		class.Pool[class.Pool.FindText(placeholders[i])].Text = name
	}
	if err := os.WriteFile(path, class.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}

	for _, version := range fixtures.Versions() {
		jvm := crash.JVM{Version: version}
		var excludes, withoutC2 []string
		for _, name := range names {
			excludes = append(excludes, jvm.ExcludeOption("Odd::"+name))
			withoutC2 = append(withoutC2, jvm.WithoutC2Options("Odd::"+name)...)
		}
		for _, test := range []struct {
			options         []string
			started, gaveUp int
		}{{nil, len(names), 0}, {excludes, 0, 0}, {withoutC2, len(names), len(names)}} {
			args := slices.Concat([]string{"-cp", classes, "-Xcomp", "-XX:-TieredCompilation",
				"-XX:+PrintCompilation", "-XX:CompileCommand=quiet", "-XX:CompileCommand=compileonly,Odd::*",
				"-XX:CompileCommand=exclude,Odd::main"}, test.options, []string{"Odd"})
			output, err := exec.CommandContext(t.Context(), fixtures.JDK(t, version).Tool("java"), args...).Output()
			count := func(ending string) int {
				return len(regexp.MustCompile(`(?m)^[ \db]+Odd::.* bytes\)`+ending).FindAll(output, -1))
			}
			if err != nil || count("$") != test.started || count(" +COMPILE SKIPPED") != test.gaveUp {
				t.Errorf("JDK %s with %q: %v\n%s", version, test.options, err, output)
			}
		}
	}
}
