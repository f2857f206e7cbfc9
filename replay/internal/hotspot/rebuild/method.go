package rebuild

import (
	"math"
	"math/bits"
	"slices"

	"github.com/replay/replay/core"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/java/classfile"
)

// The bits of ConstMethod::_flags, which have not moved since JDK 8.
const (
	hasLines             = 0x001
	hasCheckedExceptions = 0x002
	hasLocalVariables    = 0x004
	hasHandlers          = 0x008
	hasGenericSignature  = 0x010
	hasParameters        = 0x020
	isOverpass           = 0x040
	hasAnnotations       = 0x080
	annotationKinds      = 0x780 // of the method, its parameters, its types and its default value
)

// Body is what a reader of one method needs.
type Body struct {
	Bytecode []byte
	Pool     classfile.Pool
	lines    []line
}

type line struct{ bci, number int }

// Line returns the source line of the instruction at bci, or 0 if the class does not say.
func (b *Body) Line(bci int) int {
	best := line{bci: -1}
	for _, l := range b.lines {
		if best.bci < l.bci && l.bci <= bci {
			best = l
		}
	}
	return best.number
}

// tables are what a ConstMethod keeps after the code.
type tables struct {
	lines       []line
	handlers    []classfile.Handler
	throws      []classfile.Index
	annotations []byte
}

// readTables reads from the end backwards, since each table has its length after it.
func readTables(m hotspot.Method) (t tables) {
	vm, method := m.VM, m.Const()
	flags, word := method.Uint("_flags"), int64(vm.Image.PointerSize)
	codeEnd := method.End().Add(int64(m.CodeSize()))
	at := method.Address.Add(int64(method.Count("_constMethod_size", math.MaxInt32)) * word)
	back := func(n int64) core.Address {
		at = at.Add(-n)
		if at < codeEnd {
			method.Reject("_constMethod_size", "the method's tables do not fit")
		}
		return at
	}
	table := func(flag uint64, columns int) []uint16 {
		if flags&flag == 0 {
			return nil
		}
		n := columns * int(vm.Uint(back(2), 2))
		return vm.Shorts(back(2*int64(n)), n)
	}

	if flags&hasAnnotations != 0 {
		t.annotations = vm.ArrayBytes(vm.Pointer(at.Add(-word)))
	}
	back(word * int64(bits.OnesCount64(flags&annotationKinds)))
	if flags&hasGenericSignature != 0 {
		back(2)
	}
	table(hasParameters, 2)
	t.throws = indices(table(hasCheckedExceptions, 1))
	for row := range slices.Chunk(table(hasHandlers, 4), 4) {
		t.handlers = append(t.handlers, classfile.Handler{
			Start: row[0], End: row[1], Target: row[2], Catches: classfile.Index(row[3]),
		})
	}
	if flags&hasLocalVariables != 0 {
		const rowSize = 12
		back(rowSize * int64(vm.Uint(back(2), 2)))
	}
	if flags&hasLines != 0 {
		t.lines = readLines(vm.Varints(vm.Bytes(codeEnd, int(at-codeEnd))))
	}
	return t
}

// readLines decodes steps from one row to the next: both in one byte if they are small.
func readLines(stream hotspot.Varints) (lines []line) {
	const end, wide = 0, 0xFF
	signed := func() int { n := stream.Next(); return int(int32(n>>1) ^ -int32(n&1)) }
	var at line
	for step := stream.Byte(); step != end; step = stream.Byte() {
		if step == wide {
			at = line{at.bci + signed(), at.number + signed()}
		} else {
			at = line{at.bci + int(step>>3), at.number + int(step&7)}
		}
		lines = append(lines, at)
	}
	return lines
}

func (b *builder) method(m hotspot.Method) classfile.Member {
	const fileFlags = 0x1DFF
	method, t := m.Const(), readTables(m)
	member := classfile.Member{
		Access:     m.Access() & fileFlags,
		Name:       b.index(method, "_name_index", classfile.TagUtf8),
		Descriptor: b.index(method, "_signature_index", classfile.TagUtf8),
	}
	if m.CodeSize() > 0 {
		code := classfile.Code{
			MaxStack: uint16(method.Uint("_max_stack")), MaxLocals: uint16(method.Uint("_max_locals")),
			Bytecode: b.unwriter.Bytecode(m), Handlers: t.handlers,
		}
		b.add(&code.Attributes, "LineNumberTable", lineTable(t.lines))
		b.add(&code.Attributes, "StackMapTable", m.VM.ArrayBytes(method.Pointer("_stackmap_data")))
		b.add(&member.Attributes, "Code", code.Bytes())
	}
	b.add(&member.Attributes, "Exceptions", list(t.throws))
	b.add(&member.Attributes, annotationsName, t.annotations)
	return member
}

func lineTable(lines []line) []byte {
	if len(lines) == 0 || len(lines) > math.MaxUint16 {
		return nil
	}
	table := classfile.AppendU2(make([]byte, 0, 2+4*len(lines)), uint16(len(lines)))
	for _, l := range lines {
		table = classfile.AppendU2(table, uint16(l.bci), uint16(l.number))
	}
	return table
}
