package classfile_test

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/replay/replay/replay/internal/java/classfile"
)

// blanker replaces strings and hash codes, and no name.
type blanker struct{}

func (blanker) Class(name string) string            { return name }
func (blanker) Descriptor(descriptor string) string { return descriptor }
func (blanker) Member(name, _ string) string        { return name }
func (blanker) Literal(string) string               { return "blank" }
func (blanker) HidesHashes([]int) bool              { return true }

func TestRenamingLeavesNoTraceOfAString(t *testing.T) {
	class := &classfile.Class{Major: classfile.Java8}
	pool := classfile.NewPoolBuilder(&class.Pool)
	class.This, class.Super = pool.Class("A"), pool.Class("java/lang/Object")
	padding := classfile.AppendU2(nil, 1, pool.Text("Lsun/misc/Contended;"), 1, pool.Text("value"))
	class.Attributes = classfile.Attributes{{
		Name: pool.Text("RuntimeVisibleAnnotations"),
		Body: classfile.AppendU2(append(padding, 's'), pool.Text("secret")),
	}}
	switchAfter := func(callee string, opcode classfile.Opcode, table ...uint32) {
		ref := classfile.Reference{Class: "java/lang/String", Name: callee, Descriptor: "()I"}
		call := classfile.AppendU2([]byte{byte(classfile.InvokeVirtual)}, pool.Reference(classfile.TagMethodref, ref))
		code := classfile.Code{Bytecode: append(call, byte(opcode))}
		for _, word := range table {
			code.Bytecode = binary.BigEndian.AppendUint32(code.Bytecode, word)
		}
		class.Methods = append(class.Methods, classfile.Member{
			Name: pool.Text("m"), Descriptor: pool.Text("()V"),
			Attributes: classfile.Attributes{{Name: pool.Text("Code"), Body: code.Bytes()}},
		})
	}
	switchAfter("hashCode", classfile.LookupSwitch, 0, 2, 3105, 7, 3169, 8)
	switchAfter("hashCode", classfile.TableSwitch, 0, 'a', 'b', 7, 8)
	switchAfter("length", classfile.LookupSwitch, 0, 2, 5, 7, 90, 8)

	if err := class.Rename(blanker{}); err != nil {
		t.Fatal(err)
	}
	if class.Pool.FindText("secret") != 0 || class.Pool.FindText("blank") == 0 {
		t.Error("the annotation's text was not replaced")
	}
	for i, keys := range [][2]int{{1 << 16, 2 << 16}, {1, 2}, {5, 90}} {
		code, err := class.Code(&class.Methods[i])
		if err != nil {
			t.Fatal(err)
		}
		var got []classfile.Case
		for in := range classfile.Instructions(code.Bytecode, nil) {
			if !in.Opcode.IsInvoke() {
				got, _ = in.Cases()
			}
		}
		if want := []classfile.Case{{Key: keys[0], Target: 10}, {Key: keys[1], Target: 11}}; !slices.Equal(got, want) {
			t.Errorf("switch %d has %v, and not %v", i, got, want)
		}
	}
}
