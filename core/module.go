package core

import (
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"path"
	"slices"
	"sort"
	"sync"
	"sync/atomic"
)

// ErrNoModule is wrapped by the error for a file that the process had not mapped.
var ErrNoModule = errors.New("the process had not loaded it")

// A Module is a file that the process had mapped: its program, a library or data.
type Module struct {
	Path string  // as the process knew it, less any " (deleted)"
	Base Address // where the start of the file is, or would be

	image   *Image
	ranges  []fileRange
	used    atomic.Bool // a packed core names only the modules that were asked for
	headers func() (*object, error)
	symbols func() (*symbolTable, error)
	backing func() *backingFile
}

type moduleTable struct {
	modules []*Module
	ranges  []moduleRange // sorted
}

type moduleRange struct {
	fileRange
	module *Module
}

func (im *Image) findModules() *moduleTable {
	ranges := slices.Clone(im.fileRanges)
	if len(ranges) == 0 && !im.packed {
		ranges = im.inferFileRanges()
	}
	slices.SortStableFunc(ranges, func(a, b fileRange) int { return cmp.Compare(a.start, b.start) })
	table := &moduleTable{ranges: make([]moduleRange, len(ranges))}
	latest := map[string]*Module{}
	for i, r := range ranges {
		m := latest[r.path]
		if m == nil || m.restartsAt(r) {
			m = im.newModule(r)
			latest[r.path] = m
			table.modules = append(table.modules, m)
		}
		m.ranges = append(m.ranges, r)
		table.ranges[i] = moduleRange{r, m}
	}
	return table
}

// restartsAt reports whether r belongs to a second mapping of the same file. A
// small library maps its first page for several segments, but those adjoin.
func (m *Module) restartsAt(r fileRange) bool {
	const smallLibrary = 4 << 20
	return r.offset == 0 && (r.start != m.ranges[len(m.ranges)-1].end || r.start-m.Base > smallLibrary)
}

func (im *Image) newModule(first fileRange) *Module {
	m := &Module{Path: first.path, Base: first.start - Address(first.offset), image: im}
	m.headers = sync.OnceValues(m.readHeaders)
	m.symbols = sync.OnceValues(m.readSymbolTable)
	m.backing = sync.OnceValue(m.findFile)
	return m
}

// Name returns the last element of the module's path.
func (m *Module) Name() string { return path.Base(m.Path) }

// Module returns the module whose file has the given name, such as "libjvm.so".
// If the file is mapped more than once, it returns the mapping that holds code.
func (im *Image) Module(baseName string) (*Module, error) {
	var found *Module
	for _, m := range im.modules().modules {
		if m.Name() == baseName && (found == nil || len(m.ranges) > len(found.ranges)) {
			found = m
		}
	}
	if found == nil && im.missing > 0 && len(im.fileRanges) == 0 {
		return nil, fmt.Errorf("looking for %s: %w", baseName, &Fault{Address: im.firstCut(), Reason: CutShort})
	}
	if found == nil {
		return nil, fmt.Errorf("no %s in the dump: %w", baseName, ErrNoModule)
	}
	found.used.Store(true)
	return found, nil
}

// ModuleAt returns the module that is mapped at a, or nil.
func (im *Image) ModuleAt(a Address) *Module {
	r := im.moduleRangeAt(a)
	if r == nil {
		return nil
	}
	r.module.used.Store(true)
	return r.module
}

// Modules returns every module in address order. A packed core knows only
// those that Module or ModuleAt returned before it was written.
func (im *Image) Modules() []*Module { return slices.Clone(im.modules().modules) }

func (im *Image) moduleRangeAt(a Address) *moduleRange {
	ranges := im.modules().ranges
	i := sort.Search(len(ranges), func(i int) bool { return ranges[i].start > a }) - 1
	if i < 0 || a >= ranges[i].end {
		return nil
	}
	return &ranges[i]
}

func (m *Module) readHeaders() (*object, error) {
	m.used.Store(true)
	o, err := parseObject(func(offset uint64, n int) ([]byte, error) { return m.image.Read(m.addressOf(offset), n) })
	if err == nil && o.format != m.image.format() {
		err = errNotObject
	}
	if err != nil {
		return nil, fmt.Errorf("headers of %q: %w", m.Name(), err)
	}
	return o, nil
}

// addressOf returns where an offset in the file is mapped. That matters for
// program headers, which patchelf moves into a segment of their own.
func (m *Module) addressOf(offset uint64) Address {
	// From the end, as the unused space between segments maps the file too.
	for _, r := range slices.Backward(m.ranges) {
		if offset >= pageSize && offset-r.offset < uint64(r.end-r.start) {
			return r.start + Address(offset-r.offset)
		}
	}
	return m.Base + Address(offset)
}

// loadBias returns what loading added to the addresses in the module's file.
func (m *Module) loadBias() (Address, error) {
	o, err := m.headers()
	if err != nil {
		return 0, err
	}
	return m.Base - o.linkedBase(), nil
}

// Program returns the memory that the module's first program header of a kind describes.
func (m *Module) Program(kind elf.ProgType) (start, end Address, err error) {
	o, err := m.headers()
	if err != nil {
		return 0, 0, err
	}
	p, ok := o.find(kind)
	if !ok {
		return 0, 0, fmt.Errorf("%q has no %v", m.Name(), kind)
	}
	start = m.Base - o.linkedBase() + p.address
	return start, start + Address(p.size), nil
}

// Data returns the range of the module's writable segments, with the variables that its file does not hold.
func (m *Module) Data() (start, end Address, err error) {
	o, err := m.headers()
	if err != nil {
		return 0, 0, err
	}
	for _, p := range o.programs {
		if at := m.Base - o.linkedBase() + p.address; p.kind == elf.PT_LOAD && p.flags&elf.PF_W != 0 {
			start, end = cmp.Or(start, at), max(end, at+Address(p.size))
		}
	}
	return start, end, nil
}
