package fromjars_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/classes/fromjars"
	"github.com/replay/replay/replay/internal/java/classfile"
	"github.com/replay/replay/replay/internal/java/classpath"
	"github.com/replay/replay/replay/internal/statics"
)

// classOf returns a class A with a static field N, and a method m that reads it.
func classOf(super string) []byte {
	c := &classfile.Class{Major: 52}
	pool := classfile.NewPoolBuilder(&c.Pool)
	c.This, c.Super = pool.Class("A"), pool.Class(super)
	field := pool.Reference(classfile.TagFieldref, classfile.Reference{Class: "A", Name: "N", Descriptor: "I"})
	code := classfile.Code{Bytecode: []byte{byte(classfile.GetStatic), 0, byte(field), byte(classfile.Return)}}
	for _, name := range []string{"N", "UNREAD"} {
		c.Fields = append(c.Fields, classfile.Member{
			Access: classfile.Static, Name: pool.Text(name), Descriptor: pool.Text("I"),
		})
	}
	c.Methods = []classfile.Member{{
		Access: classfile.Static, Name: pool.Text("m"), Descriptor: pool.Text("()V"),
		Attributes: classfile.Attributes{{Name: pool.Text("Code"), Body: code.Bytes()}},
	}}
	return c.Bytes()
}

const file = `version 2
instanceKlass A
instanceKlass Bystander
instanceKlass  @bci A m ()V 0 <appendix> argL0 ; # A$$Lambda+0x00007f0000001000
ciInstanceKlass java/lang/Object 1 1 2 1
ciInstanceKlass A 1 1 1
staticfield A N I 7
staticfield A UNREAD I 8
ciMethod A m ()V 1 1 1 0 -1
ciMethod Gone n ()V 1 1 1 0 -1
compile A m ()V -1 4 inline 2 0 -1 0 A m ()V 1 0 0 Gone n ()V
`

// fit returns nil for a text that has no compile line.
func fit(t *testing.T, text, class []byte) (*fromjars.Set, *replay.File) {
	t.Helper()
	document, err := replay.Read(bytes.NewReader(text))
	if err != nil || document.Compile() == nil {
		return nil, nil
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "A.class"), class, 0o600); err != nil {
		t.Fatal(err)
	}
	path, options := classpath.Open([]string{dir}, 21), fromjars.Options{Releases: document.Releases()}
	defer path.Close()
	document.Against(fromjars.New(&document.File, path, options)).Repair(nil)

	sound := document.Sound()
	set := fromjars.NewSet(sound, fromjars.New(sound, path, options))
	if err := set.Fit(); err != nil {
		t.Fatal(err)
	}
	new(statics.Screen).Apply(sound, set.StaticFacts())
	set.Files()
	set.Options()
	return set, sound
}

func TestFit(t *testing.T) {
	set, fitted := fit(t, []byte(file), classOf("java/lang/Object"))
	const want = `version 2
instanceKlass A
ciInstanceKlass java/lang/Object 1 1 2 1
ciInstanceKlass A 1 1 1
staticfield A N I 7
ciMethod A m ()V 1 1 1 0 -1
# original: compile A m ()V -1 4 inline 2 0 -1 0 A m ()V 1 0 0 Gone n ()V
compile A m ()V -1 4 inline 1 0 -1 0 A m ()V
`
	if got := string(fitted.Bytes()); got != want || len(set.Absent) != 1 || set.Absent[0].Class.Name != "Gone" {
		t.Errorf("%v are absent from\n%s", set.Absent, got)
	}
	for super, why := range map[string]string{
		"B": "A extends B, which is not on the class path", "A": "A is its own supertype on the class path",
	} {
		if set, _ := fit(t, []byte(file), classOf(super)); set.NoRoot != why {
			t.Errorf("got %q, want %q", set.NoRoot, why)
		}
	}
}

func FuzzFit(f *testing.F) {
	f.Add([]byte(file), classOf("java/lang/Object"))
	f.Add([]byte(file), classOf("[LA;"))
	f.Fuzz(func(t *testing.T, text, class []byte) { fit(t, text, class) })
}
