package core

import (
	"debug/elf"
	"path"
	"path/filepath"
	"strings"

	"github.com/replay/replay/core/internal/objfile"
	"github.com/replay/replay/core/internal/source"
	"github.com/replay/replay/core/internal/spool"
)

// A backing is the outcome of the search for a module's file.
type backing struct {
	file    *objfile.File // nil unless it is the one that the process had mapped
	failure Reason
}

// File returns the contents of the module's file, once a copy has been found
// and shown to be the same build. Otherwise the error is a [*Fault]. A packed
// core keeps nothing that is read from the result.
func (m *Module) File() ([]byte, error) {
	b := m.file.backing()
	if b.file == nil {
		return nil, m.image.fileFault(m.Base, b.failure, m.Path)
	}
	return b.file.Data, nil
}

func (s *shared) fileFault(a Address, reason Reason, path string) *Fault {
	return &Fault{Address: a, Reason: reason, File: path, advice: s.options.FileAdvice}
}

// withSlashes returns a path of the process in the form that package path works on.
func (s *shared) withSlashes(mapped string) string {
	if s.process.OS == source.Windows {
		return strings.ReplaceAll(mapped, `\`, "/")
	}
	return mapped
}

// candidates lists where a mapped file may be, the user's choices first.
func (s *shared) candidates(mapped string) []string {
	var places []string
	o, drive := s.options, ""
	if mapped = s.withSlashes(mapped); s.process.OS == source.Windows && strings.Index(mapped, ":/") == 1 {
		drive, mapped = filepath.VolumeName(mapped[:2]), mapped[2:] // none unless this is Windows too
	}
	if o.Locate != nil {
		places = append(places, o.Locate(mapped)...)
	}
	// Localize refuses names that mean a device or another host on Windows.
	relative, err := filepath.Localize(path.Clean("/" + mapped)[1:])
	if err != nil {
		return places
	}
	if o.Sysroot != "" {
		places = append(places, filepath.Join(o.Sysroot, relative), filepath.Join(o.Sysroot, filepath.Base(relative)))
	}
	return append(places, drive+string(filepath.Separator)+relative)
}

func (s *shared) findBacking(f *mappedFile) backing {
	if s.process.Pack != nil {
		return backing{failure: NotKept}
	}
	failure := FileMissing
	for _, place := range s.candidates(f.path) {
		contents, err := spool.MapRegular(place)
		if err != nil {
			continue
		}
		file := objfile.ParseFile(contents.Whole())
		switch file.Verify(s.memory, f.Mapping) {
		case objfile.Same:
			s.onClose(contents.Close)
			return backing{file: file}
		case objfile.Different:
			failure = FileDiffers
		case objfile.Unproven:
			failure = FileUnproven
		case objfile.ProofCut:
			failure = CutShort
		}
		_ = contents.Close() // nothing was written
	}
	return backing{failure: failure}
}

// filePiece reads what the dump lacks from the file that was mapped there.
func (s *shared) filePiece(a Address, n int) ([]byte, error) {
	reason := s.absence(a)
	r := s.files().rangeAt(a)
	if r == nil {
		return nil, &Fault{Address: a, Reason: reason}
	}
	if s.process.Pack != nil {
		return nil, s.fileFault(a, reason, r.Path)
	}
	if reason == Unmapped {
		reason = LeftOut // gcore writes no segment for what it leaves out
	}
	size := min(uint64(n), uint64(r.End-a))
	if segment := s.memory.At(a); segment != nil {
		if segment.Flags&elf.PF_W != 0 || segment.Flags == 0 {
			return nil, &Fault{Address: a, Reason: reason}
		}
		size = min(size, uint64(segment.End-a))
	}
	var b []byte
	switch found := r.file.backing(); {
	case found.file == nil && reason != CutShort:
		return nil, s.fileFault(a, found.failure, r.Path)
	case found.file == nil:
	case found.file.IsObject():
		b = found.file.ConstantAt(r.file.Base, a)
	case reason == LeftOut: // a dump includes data mappings because they were changed
		b = found.file.Data[min(r.Offset+uint64(a-r.Start), uint64(len(found.file.Data))):]
	}
	if len(b) == 0 {
		return nil, &Fault{Address: a, Reason: reason}
	}
	size = min(size, uint64(len(b)))
	return b[:size:size], nil
}
