package ci

import (
	"slices"

	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/hotspot/heap"
	"github.com/replay/replay/replay/internal/java"
	"github.com/replay/replay/replay/internal/java/classfile"
)

const staticFinal = classfile.Static | classfile.Final

// statics writes the static final fields whose values are not in the class file.
func (b *builder) statics(class hotspot.Class, ref replay.Class) {
	var (
		fields []hotspot.Field
		mirror heap.Object
	)
	readable := b.attempt(staticPart, func() {
		fields = slices.DeleteFunc(class.Fields(), func(f hotspot.Field) bool {
			return f.Access&staticFinal != staticFinal || f.ConstantIndex != 0
		})
		if len(fields) > 0 {
			mirror = b.javaHeap().Mirror(class)
		}
	})
	if !readable {
		return
	}
	own := literals{class: class}
	for _, f := range fields {
		b.attempt(staticPart, func() {
			pool := class.Pool()
			line := &replay.StaticField{
				Class: ref, Name: pool.Utf8(f.NameIndex), Signature: pool.Utf8(f.SignatureIndex),
			}
			if value, isPrimitive := b.primitive(line.Signature, mirror, f.Offset); isPrimitive {
				line.Value = value
			} else {
				b.reference(line, mirror.Reference(f.Offset), &own)
			}
			b.add(line)
		})
	}
}

func (b *builder) primitive(signature string, mirror heap.Object, offset int64) (replay.Value, bool) {
	at, value := mirror.Address.Add(offset), replay.Value{Kind: replay.Integer}
	switch signature {
	case "Z":
		value.Number = int64(b.vm.Uint(at, 1))
	case "C":
		value.Number = int64(b.vm.Uint(at, 2))
	case "B":
		value.Number = b.vm.Int(at, 1)
	case "S":
		value.Number = b.vm.Int(at, 2)
	case "I":
		value.Number = b.vm.Int(at, 4)
	case "J":
		value.Number = b.vm.Int(at, 8)
	case "F":
		value = replay.Value{Kind: replay.Float, Number: b.vm.Int(at, 4)}
	case "D":
		value = replay.Value{Kind: replay.Double, Number: b.vm.Int(at, 8)}
	default:
		if signature == "" || signature[0] != 'L' && signature[0] != '[' {
			layout.Failf("a static field has the impossible type %q", signature)
		}
		return value, false
	}
	return value, true
}

func (b *builder) reference(line *replay.StaticField, object heap.Object, own *literals) {
	if object.IsNull() {
		line.Value = replay.Value{Kind: replay.Null}
		return
	}
	class := object.Class()
	switch ref := class.Ref(); {
	case class.IsArray():
		line.Value = replay.Value{Kind: replay.Array, Number: int64(object.Length())}
		if class.HoldsObjects() {
			line.Value.Class = ref
		}
	case ref.Name == "java/lang/String":
		text := object.AsString()
		line.Value = replay.Value{Kind: replay.String, Latin1: text.Latin1}
		// The literals come first, so that a core packed with its strings holds them too.
		if text.Length == 0 || own.has(text.Peek()) || b.options.KeepStrings {
			line.Value.Text = text.Units()
		} else {
			line.Value.Text = text.Mask()
			b.result.masked[line] = true
		}
	default:
		line.Value = replay.Value{Kind: replay.Instance, Class: ref}
	}
}

// literals are the strings in a class's own constant pool. They are in its
// class file, so they are no more secret than its code.
type literals struct {
	class hotspot.Class
	set   map[string]bool // read when first needed
}

func (l *literals) has(text []uint16) bool {
	if l.set == nil {
		set, pool := map[string]bool{}, l.class.Pool()
		for i, tag := range pool.Tags() {
			if classfile.Tag(tag) == classfile.TagString {
				if literal, ok := pool.Literal(i); ok {
					set[unitsKey(java.Units(literal))] = true
				}
			}
		}
		l.set = set
	}
	return l.set[unitsKey(text)]
}

func unitsKey(units []uint16) string { return string(classfile.AppendU2(nil, units...)) }
