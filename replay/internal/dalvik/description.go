package dalvik

import (
	"fmt"
	"slices"
	"strings"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/java"
	"github.com/replay/replay/replay/internal/plain"
)

const (
	// The VM selects at most 64 records and 100 instructions, and a final invoke adds a few.
	maxRecords      = 70
	maxInstructions = 1024
	maxNameLength   = 4096
	// unknownName stands for a name that cannot be read.
	unknownName = "?"
)

// A Description is the VM's JitTraceDescription: runs of one method's bytecode.
type Description struct {
	Address core.Address
	Method  Method
	Records []Record
	// Problems say why the description is incomplete or in doubt.
	Problems []error
	// Unresolved says which names are missing that the VM itself would not print.
	Unresolved []error
}

// A Method is the VM's Method. Its names are empty if they cannot be read.
type Method struct {
	Address core.Address
	Class   Descriptor
	Name    string

	bytecode core.Address
}

// String returns the method as in java.lang.String::length.
func (m Method) String() string { return m.Class.String() + "::" + orUnknown(m.Name) }

// A Descriptor names a class as the VM does: Ljava/lang/String;.
type Descriptor string

// String returns the name as Class.getName would.
func (d Descriptor) String() string {
	name := string(d)
	if strings.HasPrefix(name, "L") {
		name = strings.TrimSuffix(name[1:], ";")
	}
	return orUnknown(strings.ReplaceAll(name, "/", "."))
}

func orUnknown(name string) string {
	if name == "" {
		return unknownName
	}
	return name
}

// A Record is a run of bytecode, or a META entry that describes the invoke before it.
type Record struct {
	Run  *Run
	Meta *Meta
}

// A Run is consecutive instructions.
type Run struct {
	Start        int // in code units from the method's first instruction
	Length       int // in instructions
	Hint         int
	End          bool
	Instructions []Instruction // fewer than Length if the rest cannot be read
}

// An Instruction is one bytecode instruction.
type Instruction struct {
	Offset  int // in code units
	Address core.Address
	Opcode  string
}

// A Role says what a META entry points to.
type Role string

// The roles, each placed by the layout constant meta_ROLE_position.
const (
	ReceiverClass      Role = "class"
	ReceiverDescriptor Role = "descriptor"
	ReceiverLoader     Role = "loader"
	Callee             Role = "callee"
)

// A Meta is a pointer that the VM noted at an invoke. Any may be null.
type Meta struct {
	Value  core.Address
	Role   Role       // empty if the VM would not have put one here
	Class  Descriptor // for a receiver
	Callee Method
}

// describe reads the description at an address, which must end before limit unless that is 0.
func (b *build) describe(at, limit core.Address) Description {
	d := Description{Address: at}
	outlineErr := layout.Try(func() { b.readOutline(&d, limit) })
	if d.Method.Address != 0 {
		b.readMethod(&d)
	}
	if outlineErr != nil {
		d.Problems = append(d.Problems, outlineErr)
	} else {
		// With no end, what passes for META entries is other memory, and not to be followed.
		b.resolveMetas(&d)
	}
	return d
}

// readOutline reads what the description itself holds, without following its pointers.
func (b *build) readOutline(d *Description, limit core.Address) {
	object := b.At("JitTraceDescription", d.Address)
	d.Method.Address = object.Pointer("method")
	if d.Method.Address == 0 {
		layout.Failf("its method is null, so it is not a trace description")
	}
	for i := range maxRecords {
		record := object.Embedded("trace", "JitTraceRun").Index(i)
		if limit != 0 && record.End() > limit {
			layout.Failf("it has no end: the code cache's contents stop after %d records", i)
		}
		info := record.Uint("info")
		if b.bits(record.Uint("flags"), "isCode") == 0 {
			if i == 0 {
				layout.Failf("its first record is not code, so it is not a trace description of this version")
			}
			d.Records = append(d.Records, Record{Meta: &Meta{Value: core.Address(info)}})
			continue
		}
		run := &Run{
			Start:  b.bits(info, "startOffset"),
			Length: b.bits(info, "numInsts"),
			Hint:   b.bits(info, "hint"),
			End:    b.bits(info, "runEnd") != 0,
		}
		d.Records = append(d.Records, Record{Run: run})
		if run.End {
			return
		}
	}
	layout.Failf("it has no end within %d records", maxRecords)
}

// Start returns the offset of the first instruction.
func (d *Description) Start() int {
	if len(d.Records) == 0 {
		return 0
	}
	return d.Records[0].Run.Start
}

// head returns the address of the first instruction, by which the VM knows the trace.
func (d *Description) head() core.Address {
	return d.Method.bytecode.Add(int64(unitSize * d.Start()))
}

// attempt runs a walk, and adds to problems the gap that it leaves if it fails.
func attempt(problems *[]error, part layout.Part, walk func()) bool {
	err := layout.Try(walk)
	if err != nil {
		*problems = append(*problems, layout.Gap{Part: part, Cause: err, Failed: 1, Tried: 1})
	}
	return err == nil
}

// readMethod goes on after a part that is absent: names and bytecode lie in a mapped file,
// which a core often omits, and the offsets are of use without them.
func (b *build) readMethod(d *Description) {
	method := b.At("Method", d.Method.Address)
	readBytecode := func() { d.Method.bytecode = method.Pointer("insns") }
	if len(d.Records) == 0 || !attempt(&d.Problems, "its method", readBytecode) {
		return
	}
	attempt(&d.Problems, "its method's name", func() { d.Method.Name = b.name(method.Pointer("name")) })
	attempt(&d.Unresolved, "its method's class", func() { d.Method.Class = b.descriptor(method.Pointer("clazz")) })
	attempt(&d.Problems, "its bytecode", func() { b.decodeRuns(d) })
}

func (b *build) decodeRuns(d *Description) {
	decoded := 0
	for i, record := range d.Records {
		run := record.Run
		if run == nil {
			continue
		}
		for offset := run.Start; len(run.Instructions) < run.Length; decoded++ {
			at := d.Method.bytecode.Add(int64(unitSize * offset))
			op := b.opcode(uint16(b.Uint(at, unitSize)))
			run.Instructions = append(run.Instructions, Instruction{offset, at, op.name})
			offset += op.width
			switch {
			case op.width == 0:
				d.endAt(i, fmt.Errorf("opcode %s at %v has zero width, so what follows it is unknown", op.name, at))
				return
			case decoded == maxInstructions:
				d.endAt(i, fmt.Errorf("it has more than %d instructions, and the VM selects about 100 at most",
					maxInstructions))
				return
			}
		}
	}
}

func (d *Description) endAt(record int, reason error) {
	d.Records, d.Problems = d.Records[:record+1], append(d.Problems, reason)
}

func (b *build) resolveMetas(d *Description) {
	roles := []Role{ReceiverClass, ReceiverDescriptor, ReceiverLoader, Callee}
	position := int64(0)
	for i, record := range d.Records {
		position++
		if record.Meta == nil {
			position = 0
			continue
		}
		attempt(&d.Unresolved, layout.Part(fmt.Sprintf("what Frag[%d] points to", i)), func() {
			isHere := func(r Role) bool { return b.Constant("meta_"+string(r)+"_position") == position }
			if role := slices.IndexFunc(roles, isHere); role >= 0 {
				b.resolve(record.Meta, roles[role])
			}
		})
	}
}

func (b *build) resolve(meta *Meta, role Role) {
	meta.Role = role
	switch {
	case meta.Value == 0:
	case role == ReceiverClass:
		meta.Class = b.descriptor(meta.Value)
	case role == ReceiverDescriptor:
		meta.Class = Descriptor(b.name(meta.Value))
	case role == Callee:
		method := b.At("Method", meta.Value)
		meta.Callee.Address = meta.Value
		meta.Callee.Name = b.name(method.Pointer("name"))
		meta.Callee.Class = b.descriptor(method.Pointer("clazz"))
	}
}

func (b *build) descriptor(class core.Address) Descriptor {
	if class == 0 {
		return ""
	}
	return Descriptor(b.name(b.At("ClassObject", class).Pointer("descriptor")))
}

// name reads modified UTF-8 as text that is fit for a terminal.
func (b *build) name(at core.Address) string {
	return plain.Text(java.Decode(b.Text(at, maxNameLength)))
}
