package core

import (
	"bytes"
	"debug/elf"
)

// verify returns 0 if the dump shows that f is the file that the process had mapped.
func (m *Module) verify(f *backingFile) Reason {
	start, _ := m.image.peekHeld(m.Base, maxHeaderSize)
	if f.object == nil {
		if isELF(start) {
			return FileDiffers
		}
		return m.verifyData(f.data)
	}
	if f.object.format != m.image.format() || f.object.machine != m.image.Machine {
		return FileDiffers
	}
	if id := f.buildID(); id != nil {
		// The note's place comes from the file, so another build fails here too.
		if held, err := m.image.peekHeld(m.Base-f.object.linkedBase()+id.address, len(id.note)); err == nil {
			return sameIf(bytes.Equal(held, id.note))
		}
	}
	outcome := FileUnproven
	for _, check := range []func(*backingFile) Reason{m.compareConstants, m.compareDynamic} {
		switch check(f) {
		case FileDiffers:
			return FileDiffers
		case 0:
			outcome = 0
		}
	}
	if outcome == FileUnproven && m.image.missing > 0 {
		return CutShort
	}
	if outcome == FileUnproven && m.holdsWritableData() {
		return FileDiffers // the file's dynamic section is not where the process had its data
	}
	return outcome
}

func sameIf(equal bool) Reason {
	if equal {
		return 0
	}
	return FileDiffers
}

type buildID struct {
	address Address // as linked
	note    []byte  // the segment that holds it
}

func (f *backingFile) buildID() *buildID {
	for _, p := range f.object.programs {
		if b, ok := slice(f.data, p.offset, p.fileSize); ok && p.kind == elf.PT_NOTE {
			for n := range f.object.notes(b) {
				if n.owner == "GNU" && n.kind == noteBuildID {
					return &buildID{p.address, b}
				}
			}
		}
	}
	return nil
}

// compareConstants compares the first page of each read-only segment, where the
// dump has it. It skips the ELF header, which strip changes, and code other
// than the file's first page, where a debugger leaves breakpoints.
func (m *Module) compareConstants(f *backingFile) Reason {
	outcome := FileUnproven
	for _, p := range f.object.programs {
		linked := p.address
		if p.offset == 0 {
			linked = linked.Add(int64(f.object.headerSize()))
		} else if p.flags&elf.PF_X != 0 {
			continue
		}
		want := f.constantAt(linked)
		if p.kind != elf.PT_LOAD || len(want) == 0 {
			continue
		}
		want = want[:min(len(want), pageSize-int(linked%pageSize))]
		if held, err := m.image.peekHeld(m.Base-f.object.linkedBase()+linked, len(want)); err == nil {
			if !bytes.Equal(held, want) {
				return FileDiffers
			}
			outcome = 0
		}
	}
	return outcome
}

// compareDynamic compares the dynamic sections. They are writable, so even a
// minimal dump has them, and they hold the place and size of code and tables.
func (m *Module) compareDynamic(f *backingFile) Reason {
	p, _ := f.object.find(elf.PT_DYNAMIC)
	want, _ := slice(f.data, p.offset, p.fileSize)
	bias := m.Base - f.object.linkedBase()
	held, err := m.image.peekHeld(bias+p.address, len(want))
	if err != nil || len(want) == 0 {
		return FileUnproven
	}
	for i := 0; i+1 < len(want)/f.object.wordSize; i += 2 {
		tag, value, loaded := f.object.word(want, i), f.object.word(want, i+1), f.object.word(held, i+1)
		if tag != f.object.word(held, i) || loaded != value && loaded != value+uint64(bias) && elf.DynTag(tag) != elf.DT_DEBUG {
			return FileDiffers
		}
	}
	return 0
}

func (m *Module) holdsWritableData() bool {
	for _, r := range m.ranges {
		if s := m.image.segmentAt(r.start); s != nil && s.Flags&elf.PF_W != 0 && s.Present > 0 {
			return true
		}
	}
	return false
}

// verifyData judges a file that is not ELF, such as a class archive, by samples
// of the parts that the dump holds. The process has changed some words there,
// but in another build nearly all of them have moved.
func (m *Module) verifyData(data []byte) Reason {
	const samplesPerRange, maxRanges, minWords = 64, 64, 64
	var words, equal int
	for _, r := range m.ranges[:min(len(m.ranges), maxRanges)] {
		size := uint64(r.end - r.start)
		step := max(pageSize, size/samplesPerRange&^(pageSize-1))
		for into := uint64(0); into < size; into += step {
			want, _ := slice(data, r.offset+into, pageSize)
			held, _ := m.image.peekHeld(r.start+Address(into), pageSize)
			for i := 0; i < len(held); i += 8 {
				if word := [8]byte(held[i:]); word != [8]byte{} {
					words++
					if want != nil && word == [8]byte(want[i:]) {
						equal++
					}
				}
			}
		}
	}
	if words < minWords {
		return FileUnproven
	}
	return sameIf(4*equal >= 3*words)
}
