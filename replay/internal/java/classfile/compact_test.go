package classfile_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/replay/replay/fixtures"
	"github.com/replay/replay/fixtures/programs"
	"github.com/replay/replay/replay/internal/java/classfile"
)

// meaning lists what each instruction of a class does, whatever the numbers of its constants.
func meaning(t *testing.T, class *classfile.Class) (lines []string) {
	t.Helper()
	for i := range class.Methods {
		code, err := class.Code(&class.Methods[i])
		if err != nil {
			t.Fatal(err)
		}
		if code == nil {
			continue
		}
		for in := range classfile.Instructions(code.Bytecode, nil) {
			text := in.Opcode.String()
			if constant := class.Pool.At(in.PoolIndex()); constant.Tag == classfile.TagInvokeDynamic {
				text += class.Pool.Describe(constant.Second)
			} else if in.PoolIndex() != 0 {
				text += class.Pool.Describe(in.PoolIndex())
			}
			lines = append(lines, text)
		}
	}
	return lines
}

func parseFile(t *testing.T, path string) *classfile.Class {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	class, err := classfile.Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	return class
}

func TestACompactedProgramStillRuns(t *testing.T) {
	jdk := fixtures.JDK(t, fixtures.JDK21)
	source, _ := programs.Sources.ReadFile("Folded.java")
	brief := strings.NewReplacer("10_000_000", "3", "folded.mix(i, shapes[i % shapes.length], sole)",
		"System.out.println(folded.mix(i, shapes[i], sole))").Replace(string(source))
	dir := fixtures.Compile(t, jdk, fstest.MapFS{"Folded.java": {Data: []byte(brief)}}, "Folded.java")
	run := func() string {
		cmd := exec.CommandContext(t.Context(), jdk.Tool("java"),
			"-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote", "-cp", dir, "Folded")
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return string(out)
	}
	want := run()
	paths, _ := filepath.Glob(filepath.Join(dir, "*.class"))
	for _, path := range paths {
		class := parseFile(t, path)
		class.KeepCode(func(name, _ string) bool { return name != "never" })
		before, size := meaning(t, class), len(class.Pool)
		if err := class.Compact(); err != nil || len(class.Pool) >= size || !slices.Equal(meaning(t, class), before) {
			t.Errorf("%s: %v; %d constants of %d", class.Name(), err, len(class.Pool), size)
		}
		if err := os.WriteFile(path, class.Bytes(), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got := run(); got != want {
		t.Errorf("it prints %q, and before %q", got, want)
	}
}

// Scala sets an object's static final field in its constructor.
func TestAWriteThatMakesAFinalFieldVaryIsKept(t *testing.T) {
	class := &classfile.Class{Major: classfile.Java8}
	pool := classfile.NewPoolBuilder(&class.Pool)
	class.This, class.Super = pool.Class("A$"), pool.Class("java/lang/Object")
	module := pool.Reference(
		classfile.TagFieldref,
		classfile.Reference{Class: "A$", Name: "MODULE$", Descriptor: "LA$;"},
	)
	class.Fields = []classfile.Member{
		{Access: classfile.Static | classfile.Final, Name: pool.Text("MODULE$"), Descriptor: pool.Text("LA$;")},
	}
	secret := pool.Named(classfile.TagString, "secret")
	bytecode := classfile.AppendU2([]byte{byte(classfile.Ldc), byte(secret), byte(classfile.PutStatic)}, module)
	code := classfile.Code{Bytecode: append(bytecode, byte(classfile.Return))}
	for _, name := range []string{"<init>", "<clinit>"} {
		class.Methods = append(class.Methods, classfile.Member{
			Name: pool.Text(name), Descriptor: pool.Text("()V"),
			Attributes: classfile.Attributes{{Name: pool.Text("Code"), Body: code.Bytes()}},
		})
	}
	class.KeepCode(func(string, string) bool { return false })
	err := class.Compact()
	got := meaning(t, class)
	if err != nil || len(got) != 2 || !strings.HasPrefix(got[0], "putstatic") || class.Pool.FindText("secret") != 0 {
		t.Errorf("got %q, %v", got, err)
	}
}
