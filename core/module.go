package core

import (
	"debug/elf"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/replay/replay/core/internal/objfile"
)

// ErrNoModule is wrapped by the error for a file that the process had not mapped.
var ErrNoModule = errors.New("the process had not loaded it")

// A Module is a file that the process had mapped: its program, a library or data.
type Module struct {
	Path string  // as the process knew it, less any " (deleted)"
	Base Address // where the start of the file is, or would be

	image  *Image
	file   *mappedFile
	used   atomic.Bool // a packed core names only the modules that were asked for
	object func() (objfile.Object, error)
}

func (im *Image) newModules() []*Module {
	modules := make([]*Module, len(im.files().files))
	for i, f := range im.files().files {
		m := &Module{Path: f.path, Base: f.Base, image: im, file: f}
		m.object = sync.OnceValues(m.loadObject)
		modules[i] = m
	}
	return modules
}

func (m *Module) loadObject() (objfile.Object, error) {
	m.used.Store(true)
	o, err := objfile.Load(m.image, m.file.Mapping)
	if err != nil {
		return nil, fmt.Errorf("headers of %q: %w", m.Name(), err)
	}
	return o, nil
}

// Name returns the last element of the module's path.
func (m *Module) Name() string { return path.Base(m.image.withSlashes(m.Path)) }

// Module returns the module whose file has the given name, such as "libc.so.6".
// If the file is mapped more than once, it returns the mapping that holds code.
func (im *Image) Module(baseName string) (*Module, error) {
	var found *Module
	for _, m := range im.modules() {
		named := m.Name() == baseName || im.OS == Windows && strings.EqualFold(m.Name(), baseName)
		if named && (found == nil || len(m.file.Ranges) > len(found.file.Ranges)) {
			found = m
		}
	}
	if found == nil && im.MissingBytes() > 0 && len(im.process.Files) == 0 {
		return nil, fmt.Errorf("looking for %s: %w", baseName, &Fault{Address: im.memory.FirstCut(), Reason: CutShort})
	}
	if found == nil {
		return nil, fmt.Errorf("no %s in the dump: %w", baseName, ErrNoModule)
	}
	found.used.Store(true)
	return found, nil
}

// ModuleAt returns the module that is mapped at a, or nil.
func (im *Image) ModuleAt(a Address) *Module {
	r := im.files().rangeAt(a)
	if r == nil {
		return nil
	}
	m := im.modules()[r.file.index]
	m.used.Store(true)
	return m
}

// Contains reports whether the module is mapped at a. Unlike [Image.ModuleAt], it
// does not make a packed core name the module that is there.
func (m *Module) Contains(a Address) bool {
	r := m.image.files().rangeAt(a)
	return r != nil && r.file == m.file
}

// Modules returns every module in address order. A packed core knows only
// those that Module or ModuleAt returned before it was written.
func (im *Image) Modules() []*Module { return slices.Clone(im.modules()) }

// Program returns the memory that an ELF module's first program header of a kind describes.
func (m *Module) Program(kind elf.ProgType) (start, end Address, err error) {
	o, err := m.object()
	if err != nil {
		return 0, 0, err
	}
	if library, isELF := o.(*objfile.ELF); isELF {
		if start, end, ok := library.Program(kind); ok {
			return start, end, nil
		}
	}
	return 0, 0, fmt.Errorf("%q has no %v", m.Name(), kind)
}

// Data returns the range of the module's writable segments, with the variables that its file does not hold.
func (m *Module) Data() (start, end Address, err error) {
	o, err := m.object()
	if err != nil {
		return 0, 0, err
	}
	start, end = o.Data()
	return start, end, nil
}

// UnwindIndex returns the table that leads from the module's code to its unwind entries,
// such as .eh_frame_hdr. The range is empty if the module has none.
func (m *Module) UnwindIndex() (start, end Address, err error) {
	o, err := m.object()
	if err != nil {
		return 0, 0, err
	}
	start, end = o.UnwindIndex()
	return start, end, nil
}
