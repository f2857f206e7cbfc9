// Package rebuild makes class files again from a dead JVM's metadata.
//
// A rebuilt class has the original's constant pool, index for index, and its members, bytecode
// and exception tables. It has the attributes that linking, verifying and compiling depend on.
// Methods come in the VM's order.
//
// Functions that return no error must be called inside [layout.Try].
package rebuild

import (
	"fmt"
	"math"
	"slices"

	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/java/classfile"
)

const annotationsName = "RuntimeVisibleAnnotations"

// builder makes one class.
type builder struct {
	class    hotspot.Class
	pool     classfile.Pool
	unwriter *hotspot.Unwriter
	names    map[string]classfile.Index // of the attributes
}

// Class returns the class as it was when the VM died, with any change by an agent. A hidden class
// becomes an ordinary one with the name that the VM gave it.
func Class(c hotspot.Class) (*classfile.Class, error) {
	var name string
	file, err := layout.Get(func() *classfile.Class {
		name = c.Name()
		pool := c.Pool()
		b := builder{class: c, pool: Pool(pool), unwriter: pool.Unwriter(), names: map[string]classfile.Index{}}
		return b.build()
	})
	if err != nil {
		return nil, fmt.Errorf("class %q cannot be rebuilt: %w", name, err)
	}
	return file, nil
}

func (b *builder) build() *classfile.Class {
	const fileFlags = 0x7631
	var methods, extra []hotspot.Method
	for _, m := range b.class.Methods() {
		if IsOverpass(m) {
			extra = append(extra, m)
		} else {
			methods = append(methods, m)
		}
	}
	if len(extra) > 0 {
		b.pool = b.pool[:overpassesOf(extra, b.pool, b.unwriter).fileLength(b.pool)]
	}
	checkPool(b.pool)

	file := &classfile.Class{
		Minor: b.class.FileField("_minor_version"), Major: b.class.FileField("_major_version"),
		Pool: b.pool, Access: b.class.Access() & fileFlags, This: b.classIndex(b.class),
	}
	if super := b.class.Super(); !super.IsNull() {
		file.Super = b.classIndex(super)
	}
	for _, implemented := range b.class.Interfaces() {
		file.Interfaces = append(file.Interfaces, b.classIndex(implemented))
	}
	file.Fields = b.fields()
	for _, m := range methods {
		file.Methods = append(file.Methods, b.method(m))
	}
	if max(len(b.pool), len(file.Interfaces), len(file.Fields), len(file.Methods)) > math.MaxUint16 {
		layout.Failf("it is larger than a class file can be")
	}
	file.Attributes = b.attributes()
	return file
}

// classIndex finds the constant that names a class. The VM keeps the class, not the index.
func (b *builder) classIndex(c hotspot.Class) classfile.Index {
	name := c.Name()
	i := slices.IndexFunc(b.pool, func(k classfile.Constant) bool {
		return k.Tag == classfile.TagClass && b.pool.Text(k.First) == name
	})
	if i < 0 {
		layout.Failf("no constant names %q", name)
	}
	return classfile.Index(i)
}

func (b *builder) fields() []classfile.Member {
	const fileFlags = 0x50DF
	vm := b.class.VM
	annotations := vm.ArrayPointers(b.annotations("_fields_annotations"))
	var members []classfile.Member
	for i, f := range b.class.Fields() {
		member := classfile.Member{
			Access: f.Access & fileFlags,
			Name:   classfile.Index(f.NameIndex), Descriptor: classfile.Index(f.SignatureIndex),
		}
		b.add(&member.Attributes, "ConstantValue", single(classfile.Index(f.ConstantIndex)))
		if i < len(annotations) {
			b.add(&member.Attributes, annotationsName, vm.ArrayBytes(annotations[i]))
		}
		members = append(members, member)
	}
	return members
}

// add adds an attribute unless its body is empty. The pool may not grow, so the name must be
// there already, as it is whenever the original had the attribute.
func (b *builder) add(to *classfile.Attributes, name string, body []byte) {
	if len(body) == 0 {
		return
	}
	index, known := b.names[name]
	if !known {
		index = b.pool.FindText(name)
		b.names[name] = index
	}
	if index != 0 {
		*to = append(*to, classfile.Attribute{Name: index, Body: body})
	} else if name == "Code" {
		layout.Failf("it has code, but no constant that names the Code attribute")
	}
}

// index reads a field that holds 0 or the index of a constant with the given tag.
func (b *builder) index(o layout.Object, field string, tag classfile.Tag) classfile.Index {
	i := classfile.Index(o.Uint(field))
	b.check(o, field, i, tag)
	return i
}

func (b *builder) check(o layout.Object, field string, i classfile.Index, tag classfile.Tag) {
	if got := b.pool.At(i).Tag; i != 0 && got != tag {
		o.Reject(field, "it leads to constant %d, whose tag is %d and not %d", i, got, tag)
	}
}

func indices(shorts []uint16) []classfile.Index {
	all := make([]classfile.Index, len(shorts))
	for i, s := range shorts {
		all[i] = classfile.Index(s)
	}
	return all
}

// list returns the body of an attribute that lists constants, or nil for none.
func list(constants []classfile.Index) []byte {
	if len(constants) == 0 {
		return nil
	}
	return classfile.AppendList(nil, constants)
}

// single returns the body of an attribute that holds one constant, or nil for none.
func single(constant classfile.Index) []byte {
	if constant == 0 {
		return nil
	}
	return classfile.AppendU2(nil, constant)
}
