package rebuild

import (
	"github.com/replay/replay/core"
	"github.com/replay/replay/replay/internal/java/classfile"
)

// attributes returns those of the class itself.
func (b *builder) attributes() (all classfile.Attributes) {
	c, vm := b.class, b.class.VM
	b.add(&all, "SourceFile", single(classfile.Index(c.FileField("_source_file_name_index"))))
	b.add(&all, annotationsName, vm.ArrayBytes(b.annotations("_class_annotations")))

	// The rows of InnerClasses, and then the two numbers of EnclosingMethod if there is one.
	const columns = 4
	inner := vm.ArrayShorts(c.Pointer("_inner_classes"))
	rows := len(inner) / columns
	if rows > 0 {
		b.add(&all, "InnerClasses", classfile.AppendU2(classfile.AppendU2(nil, uint16(rows)), inner[:rows*columns]...))
	}
	if enclosing := inner[rows*columns:]; len(enclosing) == 2 && enclosing[0] != 0 {
		b.add(&all, "EnclosingMethod", classfile.AppendU2(nil, enclosing...))
	}
	if vm.Provides("InstanceKlass::_nest_host_index") {
		b.add(&all, "NestHost", single(b.index(c.Object, "_nest_host_index", classfile.TagClass)))
	}
	b.add(&all, "NestMembers", b.classList("_nest_members"))
	b.add(&all, "PermittedSubclasses", b.classList("_permitted_subclasses"))
	b.add(&all, "Record", b.record())
	b.add(&all, "BootstrapMethods", b.bootstrapMethods())
	return all
}

// annotations returns one of the arrays of the class's Annotations, or 0.
func (b *builder) annotations(field string) core.Address {
	if all := b.class.Follow("_annotations", "Annotations"); !all.IsNull() {
		return all.Pointer(field)
	}
	return 0
}

// classList returns the body of an attribute that lists classes, or nil if this VM has no such thing.
func (b *builder) classList(field string) []byte {
	if !b.class.VM.Provides("InstanceKlass::" + field) {
		return nil
	}
	classes := indices(b.class.VM.ArrayShorts(b.class.Pointer(field)))
	for _, i := range classes {
		b.check(b.class.Object, field, i, classfile.TagClass)
	}
	return list(classes)
}

// record returns the components. A record may have none, which differs from being no record.
func (b *builder) record() []byte {
	const field = "_record_components"
	if !b.class.VM.Provides("InstanceKlass::"+field) || b.class.Pointer(field) == 0 {
		return nil
	}
	components := b.class.VM.ArrayPointers(b.class.Pointer(field))
	body := classfile.AppendU2(nil, uint16(len(components)))
	for _, at := range components {
		component := b.class.VM.At("RecordComponent", at)
		body = classfile.AppendU2(body,
			b.index(component, "_name_index", classfile.TagUtf8),
			b.index(component, "_descriptor_index", classfile.TagUtf8))
		body = classfile.Attributes(nil).Append(body)
	}
	return body
}

func (b *builder) bootstrapMethods() []byte {
	rows := Bootstraps(b.class.Pool())
	if len(rows) == 0 {
		return nil
	}
	body := classfile.AppendU2(nil, uint16(len(rows)))
	for _, row := range rows {
		body = classfile.AppendList(classfile.AppendU2(body, row.Method), row.Arguments)
	}
	return body
}
