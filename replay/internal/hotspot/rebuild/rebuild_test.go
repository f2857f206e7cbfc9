package rebuild_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/replay/replay/core"
	"github.com/replay/replay/fixtures"
	"github.com/replay/replay/fixtures/jvm"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/hotspot/rebuild"
	"github.com/replay/replay/replay/internal/java/classfile"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openVM(t testing.TB, path string) *hotspot.VM {
	t.Helper()
	image := must(core.Open(t.Context(), path, core.Options{}))
	t.Cleanup(func() { image.Close() })
	return must(hotspot.Open(image, nil))
}

// $REPLAY_JDKS names more builds, as `go run ./fixtures/install` takes them.
func TestJavac(t *testing.T) {
	for _, version := range append(fixtures.Versions(), strings.Fields(os.Getenv("REPLAY_JDKS"))...) {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			jdk := fixtures.JDK(t, version)
			source := filepath.Join(fixtures.Path(t, "programs"), "Tariff.java")
			tools := filepath.Join(jdk.Home, "lib", "tools.jar")
			// Dying at the very end leaves every phase of the compiler loaded, and run.
			crash := fixtures.Crash(t, jdk, jvm.Trap{},
				"-Xmx64m", "-XX:TieredStopAtLevel=1", "-XX:+CrashOnOutOfMemoryError",
				"-cp", tools+":"+fixtures.Compile(t, jdk, os.DirFS("testdata"), "CompileAndDie.java"),
				"CompileAndDie", "-d", t.TempDir(), source)
			judge(t, crash, tools, 800)
		})
	}
}

func TestMaven(t *testing.T) {
	for _, version := range []string{fixtures.JDK21, fixtures.JDK25} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			jdk, maven := fixtures.JDK(t, version), fixtures.Maven(t)
			const last = "org/apache/maven/lifecycle/internal/LifecycleModuleBuilder::buildProject"
			trap := jvm.Trap{Compiler: jvm.C1, Method: last}
			args := []string{"-Xmx128m", "-Xbatch", "-XX:TieredStopAtLevel=1"}
			crash := fixtures.Crash(t, jdk, trap, append(args, must(maven.Args(t.TempDir()))...)...)
			judge(t, crash, maven.ClassPath(), 1000)
		})
	}
}

// judge rebuilds every class in a core, the JDK's too, and compares each with its original. The
// JVM verifies those that are not the platform's, of which there must be at least some number.
func judge(t *testing.T, crash jvm.Crash, classPath string, atLeast int) {
	dir, vm := t.TempDir(), openVM(t, crash.Core)
	rebuilt, unverified := map[string]*classfile.Class{}, map[string]bool{}
	var names []string
	err := layout.Try(func() {
		vm.CheckModules()
		for c := range vm.Classes() {
			if c.IsHidden() {
				continue
			}
			class, err := rebuild.Class(c)
			if err != nil {
				t.Error(err)
				continue
			}
			rebuilt[c.Name()], names = class, append(names, c.Name())
			unverified[c.Name()] = c.Loader() == vm.ObjectClass().Loader()
			write(t, filepath.Join(dir, "rebuilt", c.Name()+".class"), class.Bytes())
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(dir, "names"), []byte(strings.Join(names, "\n")))

	classPath += ":" + fixtures.Compile(t, crash.JDK, os.DirFS("testdata"), "Judge.java")
	output, err := exec.CommandContext(t.Context(), crash.JDK.Tool("java"),
		"-XX:TieredStopAtLevel=1", "-cp", classPath, "Judge", dir).CombinedOutput()
	var verified, compared int
	_, fault := fmt.Sscanf(string(output), "verified %d\n", &verified)
	if err != nil || fault != nil || verified < atLeast {
		t.Errorf("the verifier: %v\n%s", err, output)
	}
	for name, class := range rebuilt {
		original, err := os.ReadFile(filepath.Join(dir, "original", name+".class"))
		if errors.Is(err, fs.ErrNotExist) || isEditedByVM(name) {
			continue
		}
		want, got := outline(must(classfile.Parse(original))), outline(must(classfile.Parse(class.Bytes())))
		if unverified[name] {
			want, got = withoutStackMaps(want), withoutStackMaps(got)
		}
		if compared++; !slices.Equal(want, got) {
			t.Errorf("%s (-original +rebuilt):\n%s", name, cmp.Diff(want, got))
		}
	}
	t.Logf("%d classes rebuilt, %d compared with an original, %d verified", len(rebuilt), compared, verified)
}

func write(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, data, 0o600)); err != nil {
		t.Fatal(err)
	}
}

// outline lists all that a rebuilt class promises to have as the original had it.
func outline(c *classfile.Class) []string {
	lines := []string{fmt.Sprint(c.Major, c.Minor, c.Access, c.This, c.Super, c.Interfaces), kept(c, c.Attributes)}
	for i, k := range c.Pool {
		// Of two equal texts, the VM does not remember which one a string or a class used.
		if k.Tag == classfile.TagString || k.Tag == classfile.TagClass {
			k.First, k.Text = 0, c.Pool.Text(k.First)
		}
		lines = append(lines, fmt.Sprint(i, k))
	}
	for _, f := range c.Fields {
		if f.Access&classfile.Static == 0 { // then the VM ignores a ConstantValue
			f.Attributes = slices.DeleteFunc(f.Attributes, func(a classfile.Attribute) bool {
				return c.Pool.Text(a.Name) == "ConstantValue"
			})
		}
		lines = append(lines, fmt.Sprint(f.Access, f.Name, f.Descriptor, kept(c, f.Attributes)))
	}
	var methods []string
	for _, m := range c.Methods {
		name := c.Pool.Text(m.Name)
		if name == "<clinit>" {
			m.Access &= classfile.Static // the specification has the VM ignore the others
		}
		line := fmt.Sprint(name, c.Pool.Text(m.Descriptor), m.Access, kept(c, m.Attributes))
		if code := must(c.Code(&m)); code != nil {
			line += fmt.Sprintf(" %d %d %x %v %s",
				code.MaxStack, code.MaxLocals, code.Bytecode, code.Handlers, kept(c, code.Attributes))
		}
		methods = append(methods, line)
	}
	slices.Sort(methods)
	return append(lines, methods...)
}

func kept(c *classfile.Class, attributes classfile.Attributes) (text string) {
	for _, name := range []string{
		"BootstrapMethods", "ConstantValue", "EnclosingMethod", "Exceptions", "InnerClasses",
		"LineNumberTable", "NestHost",
		"NestMembers", "PermittedSubclasses", "RuntimeVisibleAnnotations", "SourceFile", "StackMapTable",
	} {
		if body, ok := attributes.Find(c.Pool, name); ok && (name == "LineNumberTable" || string(body) != "\x00\x00") {
			text += fmt.Sprintf(" %s=%x", name, body)
		}
	}
	if body, ok := attributes.Find(c.Pool, "Record"); ok {
		text += fmt.Sprintf(" Record=%x", body[:min(6, len(body))]) // the count and the first component
	}
	return text
}

// withoutStackMaps is for the boot loader's classes, whose maps the VM does not keep.
func withoutStackMaps(lines []string) []string {
	for i := range lines {
		lines[i], _, _ = strings.Cut(lines[i], " StackMapTable=")
	}
	return lines
}

// isEditedByVM tells the holders of method handle code, of which the shared archive has its own
// edition, and the flight recorder's events, which get more members as they load.
func isEditedByVM(name string) bool {
	return strings.HasPrefix(name, "java/lang/invoke/") && strings.HasSuffix(name, "$Holder") ||
		strings.HasPrefix(name, "jdk/internal/event/")
}
