package classes

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/casefile/links"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/hotspot/heap"
	"github.com/replay/replay/replay/internal/hotspot/rebuild"
	"github.com/replay/replay/replay/internal/java/classfile"
)

// A compiler folds a static final method handle into the call of its target, but a replay file can
// only put a blank object into such a field. So a copy of each class that reads one loads an equal
// handle from its constant pool instead. That takes no code of the application's, and since
// getstatic and ldc_w are equally long and have no profile, every bci and profile still fits.

const directHandleClass = "java/lang/invoke/DirectMethodHandle"

// A handle is a direct method handle as a constant pool describes it.
type handle struct {
	kind        classfile.Index // a reference kind of the JVM specification, 5.4.3.5
	target      classfile.Reference
	inInterface bool
}

// handles holds the handle behind each field reference of one class that is to be replaced.
type handles map[classfile.Index]handle

// addHandleConstants finds the handles that the compiled code reads, and adds the dormant lines for the copies.
func (f *fitting) addHandleConstants() {
	fields := map[classfile.Reference]*replay.StaticField{}
	for _, line := range f.file.Lines {
		if l, ok := line.(*replay.StaticField); ok && l.Signature == "Ljava/lang/invoke/MethodHandle;" &&
			strings.HasPrefix(l.Value.Class.Name, directHandleClass) && f.sourceOf(f.vm.ClassOf(l.Class)) == fromJar {
			fields[classfile.Reference{Class: l.Class.Name, Name: l.Name, Descriptor: l.Signature}] = l
		}
	}
	if len(fields) == 0 || !f.file.Dialect.Paths {
		return
	}
	for _, state := range f.states {
		if class := f.vm.ClassOf(state.Class); f.sourceOf(class) == fromJar && slices.Contains(f.file.Lines, replay.Line(state)) {
			f.attempt(func() { f.copyWith(state, f.handlesRead(class, fields)) })
		}
	}
}

func (f *fitting) handlesRead(class hotspot.Class, fields map[classfile.Reference]*replay.StaticField) handles {
	read := handles{}
	for _, method := range f.parsed {
		if method.Holder() != class {
			continue
		}
		pool := rebuild.Pool(method.Pool())
		for in := range classfile.Instructions(rebuild.Bytecode(method), nil) {
			if field := fields[pool.Reference(in.PoolIndex())]; field != nil && in.Opcode == classfile.GetStatic {
				if h, ok := f.handleIn(field); ok {
					read[in.PoolIndex()] = h
				}
			}
		}
	}
	return read
}

// handleIn describes the handle in a static field, if its target is a method that the replaying JVM can get.
func (f *fitting) handleIn(field *replay.StaticField) (handle, bool) {
	const invokeVirtual, invokeStatic, invokeSpecial, newInvokeSpecial, invokeInterface = 5, 6, 7, 8, 9
	owner := f.vm.ClassOf(field.Class)
	var object heap.Object
	for _, candidate := range owner.Fields() {
		if owner.Pool().Utf8(candidate.NameIndex) == field.Name && owner.Pool().Utf8(candidate.SignatureIndex) == field.Signature {
			object = heap.Of(f.vm).Mirror(owner).Reference(candidate.Offset)
		}
	}
	at, isMethod := object.Field("member").Field("method").AddressOf("vmtarget")
	if !isMethod {
		return handle{}, false
	}
	method := f.vm.MethodAt(f.vm.Pointer(at))
	holder := method.Holder()
	if from := f.sourceOf(holder); from != fromJar && from != fromJDK {
		return handle{}, false
	}
	f.use(holder, linked)
	h := handle{invokeVirtual, classfile.Reference{Class: holder.Name(), Name: method.Name(), Descriptor: method.Descriptor()}, holder.Access()&classfile.Interface != 0}
	switch {
	case method.Access()&classfile.Static != 0:
		h.kind = invokeStatic
	case h.target.Name == "<init>":
		h.kind = newInvokeSpecial
	case field.Value.Class.Name == directHandleClass+"$Special":
		h.kind = invokeSpecial
	case h.inInterface:
		h.kind = invokeInterface
	}
	return h, true
}

// copyWith notes that a class needs a copy.
func (f *fitting) copyWith(state *replay.ClassState, read handles) {
	const firstVersionWithHandles = 52 // on interfaces too
	if len(read) == 0 || strings.ContainsAny(state.Class.Name, oddInPath) {
		return
	}
	file, err := rebuild.Class(f.vm.ClassOf(state.Class))
	if err != nil {
		layout.Fail(err)
	}
	length := len(file.Pool)
	constants := read.addTo(file)
	if file.Major < firstVersionWithHandles || len(file.Pool) > math.MaxUint16/2 || length-1 > len(state.Tags) {
		return
	}
	f.copies[entryName(state.Class.Name)] = read

	// The VM's own additions to a pool come after those of the class file.
	copied := *state
	copied.Tags = slices.Clone(state.Tags[:length-1])
	for _, c := range file.Pool[length:] {
		if c.Tag == classfile.TagClass {
			c.Tag = classfile.TagUnresolvedClass
		}
		copied.Tags = append(copied.Tags, byte(c.Tag))
	}
	copied.Tags = append(copied.Tags, state.Tags[length-1:]...)
	line := (&replay.File{Dialect: f.file.Dialect, Lines: []replay.Line{&copied}}).Bytes()
	f.file.Lines = slices.Insert(f.file.Lines, slices.Index(f.file.Lines, replay.Line(state))+1,
		replay.Line(&replay.Comment{Text: links.DormantMark + strings.TrimSpace(string(line))}))
	for _, index := range slices.Sorted(maps.Values(constants)) {
		f.beforeCompile(links.Line(fmt.Sprintf("@cpi %s %d form vmentry <vmtarget> ;", state.Class.Name, index)))
	}
}

// addTo appends the handles to a class's pool, and returns the constant for each field reference.
func (hs handles) addTo(file *classfile.Class) map[classfile.Index]classfile.Index {
	add := func(c classfile.Constant) classfile.Index {
		file.Pool = append(file.Pool, c)
		return classfile.Index(len(file.Pool) - 1)
	}
	text := func(s string) classfile.Index {
		if i := file.Pool.FindText(s); i != 0 {
			return i
		}
		return add(classfile.Constant{Tag: classfile.TagUtf8, Text: s})
	}
	constants := map[classfile.Index]classfile.Index{}
	for _, field := range slices.Sorted(maps.Keys(hs)) {
		h := hs[field]
		ref := classfile.Constant{Tag: classfile.TagMethodref}
		if h.inInterface {
			ref.Tag = classfile.TagInterfaceMethodref
		}
		ref.First = add(classfile.Constant{Tag: classfile.TagClass, First: text(h.target.Class)})
		ref.Second = add(classfile.Constant{Tag: classfile.TagNameAndType, First: text(h.target.Name), Second: text(h.target.Descriptor)})
		constants[field] = add(classfile.Constant{Tag: classfile.TagMethodHandle, First: h.kind, Second: add(ref)})
	}
	return constants
}

// Copies returns the classes of [casefile.Case.Handles], given those of the jar by name.
func (s *Set) Copies(classes map[string][]byte) (map[string][]byte, error) {
	copies := map[string][]byte{}
	for name, read := range s.copies {
		if classes[name] == nil {
			continue // already listed as missing
		}
		file, err := classfile.Parse(slices.Clone(classes[name]))
		if err != nil {
			return nil, err
		}
		constants := read.addTo(file)
		for i := range file.Methods {
			code, err := file.Code(&file.Methods[i])
			if err != nil || code == nil {
				continue
			}
			// The bytecode is a view of the method's attribute, so this changes the class.
			for in := range classfile.Instructions(code.Bytecode, nil) {
				if in.Opcode == classfile.GetStatic && constants[in.PoolIndex()] != 0 {
					code.Bytecode[in.BCI] = byte(classfile.LdcW)
					binary.BigEndian.PutUint16(in.Operands, uint16(constants[in.PoolIndex()]))
				}
			}
		}
		copies[name] = file.Bytes()
	}
	return copies, nil
}
