package elfwire

import (
	"debug/elf"
	"encoding/binary"
)

// An Encoder appends the fields of an ELF structure to Bytes.
type Encoder struct {
	Format
	Bytes []byte
}

func (e *Encoder) appender() binary.AppendByteOrder {
	if e.Order == binary.BigEndian {
		return binary.BigEndian
	}
	return binary.LittleEndian
}

// Halves appends 16-bit values.
func (e *Encoder) Halves(values ...int) {
	for _, v := range values {
		e.Bytes = e.appender().AppendUint16(e.Bytes, uint16(v))
	}
}

// Ints appends 32-bit values.
func (e *Encoder) Ints(values ...int) {
	for _, v := range values {
		e.Bytes = e.appender().AppendUint32(e.Bytes, uint32(v))
	}
}

// Long appends a 64-bit value.
func (e *Encoder) Long(value uint64) { e.Bytes = e.appender().AppendUint64(e.Bytes, value) }

// Words appends values of the size of a pointer.
func (e *Encoder) Words(values ...uint64) {
	for _, v := range values {
		if e.WordSize == 4 {
			e.Ints(int(v))
		} else {
			e.Long(v)
		}
	}
}

// Text appends a string and its NUL.
func (e *Encoder) Text(s string) { e.Bytes = append(append(e.Bytes, s...), 0) }

// PadTo appends zeros up to a length.
func (e *Encoder) PadTo(length int) { e.Bytes = append(e.Bytes, make([]byte, length-len(e.Bytes))...) }

func (e *Encoder) align() { e.PadTo(int(align4(uint64(len(e.Bytes))))) }

// Note appends a note whose contents body writes.
func (e *Encoder) Note(owner string, kind elf.NType, body func(*Encoder)) {
	data := Encoder{Format: e.Format}
	body(&data)
	e.Ints(len(owner)+1, len(data.Bytes), int(kind))
	e.Text(owner)
	e.align()
	e.Bytes = append(e.Bytes, data.Bytes...)
	e.align()
}

// CoreHeaders returns the headers of a core in which the programs' contents follow in order.
func (f Format) CoreHeaders(machine elf.Machine, programs []Program) []byte {
	class, order := elf.ELFCLASS64, elf.ELFDATA2LSB
	if f.WordSize == 4 {
		class = elf.ELFCLASS32
	}
	if f.Order == binary.BigEndian {
		order = elf.ELFDATA2MSB
	}
	end := f.HeaderSize() + len(programs)*f.ProgramSize()
	var sectionOffset, sectionCount int
	if len(programs) >= ExtendedCount {
		sectionOffset, sectionCount = end, 1
		end += f.SectionSize()
	}
	e := Encoder{Format: f, Bytes: append(make([]byte, 0, end), elf.ELFMAG...)}
	e.Bytes = append(e.Bytes, byte(class), byte(order), byte(elf.EV_CURRENT))
	e.PadTo(elf.EI_NIDENT)
	e.Halves(int(elf.ET_CORE), int(machine))
	e.Ints(int(elf.EV_CURRENT))
	e.Words(0, uint64(f.HeaderSize()), uint64(sectionOffset))
	e.Ints(0)
	e.Halves(f.HeaderSize(), f.ProgramSize(), min(len(programs), ExtendedCount), f.SectionSize(), sectionCount, 0)
	offset := uint64(end)
	for _, p := range programs {
		e.programHeader(p, offset)
		offset += p.FileSize
	}
	if sectionCount > 0 {
		e.PadTo(sectionOffset + f.SectionInfoOffset())
		e.Ints(len(programs))
		e.PadTo(end)
	}
	return e.Bytes
}

func (e *Encoder) programHeader(p Program, offset uint64) {
	e.Ints(int(p.Kind))
	if e.WordSize == 8 {
		e.Ints(int(p.Flags))
	}
	e.Words(offset, uint64(p.Address), 0, p.FileSize, p.Size)
	if e.WordSize == 4 {
		e.Ints(int(p.Flags))
	}
	e.Words(0) // no alignment
}
