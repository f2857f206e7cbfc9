package core

import (
	"debug/elf"
	"io"
	"os"
	"path"
	"path/filepath"
	"syscall"
)

// A backingFile is the outcome of the search for a module's file.
type backingFile struct {
	data    []byte
	object  *object // nil unless the file is ELF
	failure Reason  // 0 if the file is the one that the process had mapped
}

// File returns the contents of the module's file, once a copy has been found
// and shown to be the same build. Otherwise the error is a [*Fault]. A packed
// core keeps nothing that is read from the result.
func (m *Module) File() ([]byte, error) {
	f := m.backing()
	if f.failure != 0 {
		return nil, &Fault{Address: m.Base, Reason: f.failure, File: m.Path}
	}
	return f.data, nil
}

// candidates lists where the module's file may be, the user's choices first.
func (m *Module) candidates() []string {
	var places []string
	options := m.image.options
	if options.Locate != nil {
		places = append(places, options.Locate(m.Path)...)
	}
	// Localize refuses names that mean a device or another host on Windows.
	if relative, err := filepath.Localize(path.Clean("/" + m.Path)[1:]); err == nil {
		if options.Sysroot != "" {
			places = append(places, filepath.Join(options.Sysroot, relative), filepath.Join(options.Sysroot, filepath.Base(relative)))
		}
		places = append(places, string(filepath.Separator)+relative)
	}
	return places
}

func (m *Module) findFile() *backingFile {
	if m.image.packed {
		return &backingFile{failure: NotKept}
	}
	failure := FileMissing
	for _, place := range m.candidates() {
		mapped, err := mapRegular(place)
		if err != nil {
			continue
		}
		f := &backingFile{data: mapped.whole()}
		f.object, _ = parseObject(func(offset uint64, n int) ([]byte, error) {
			if b, ok := slice(f.data, offset, uint64(n)); ok {
				return b, nil
			}
			return nil, io.ErrUnexpectedEOF
		})
		if failure = m.verify(f); failure == 0 {
			m.image.onClose(mapped.Close)
			return f
		}
		_ = mapped.Close() // nothing was written
	}
	return &backingFile{failure: failure}
}

// mapRegular maps a file that a dump names. Opening a FIFO would block, and
// opening a device can have effects.
func mapRegular(name string) (*memoryContents, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() == 0 {
		return nil, os.ErrInvalid
	}
	f, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return mapFile(f)
}

// filePiece reads what the dump lacks from the file that was mapped there.
func (im *Image) filePiece(a Address, n int) ([]byte, error) {
	reason := im.absence(a)
	r := im.moduleRangeAt(a)
	if r == nil {
		return nil, &Fault{Address: a, Reason: reason}
	}
	if im.packed {
		return nil, &Fault{Address: a, Reason: reason, File: r.path}
	}
	if reason == Unmapped {
		reason = LeftOut // gcore writes no segment for what it leaves out
	}
	size := min(uint64(n), uint64(r.end-a))
	if s := im.segmentAt(a); s != nil {
		if s.Flags&elf.PF_W != 0 || s.Flags == 0 {
			return nil, &Fault{Address: a, Reason: reason}
		}
		size = min(size, uint64(s.End-a))
	}
	f := r.module.backing()
	if f.failure != 0 && reason != CutShort {
		return nil, &Fault{Address: a, Reason: f.failure, File: r.path}
	}
	var b []byte
	switch {
	case f.object != nil:
		b = f.constantAt(a - r.module.Base + f.object.linkedBase())
	case reason == LeftOut: // a dump includes data mappings because they were changed
		b = f.data[min(r.offset+uint64(a-r.start), uint64(len(f.data))):]
	}
	if len(b) == 0 {
		return nil, &Fault{Address: a, Reason: reason}
	}
	size = min(size, uint64(len(b)))
	return b[:size:size], nil
}

// constantAt returns the file's bytes from a linked address on, unless the
// loader or the program may have changed them.
func (f *backingFile) constantAt(linked Address) []byte {
	for _, p := range f.object.programs {
		if into := uint64(linked - p.address); p.kind == elf.PT_LOAD && p.flags&elf.PF_W == 0 && into < p.fileSize {
			b, _ := slice(f.data, p.offset+into, p.fileSize-into)
			return b
		}
	}
	return nil
}
