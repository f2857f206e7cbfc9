package ci

import (
	"slices"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/hotspot/heap"
	"github.com/replay/replay/replay/internal/java/classfile"
)

// Paths finds how another JVM can reach the hidden classes of this one: from a
// call site or a constant, through the fields of method handles. The first path
// found to a class is the one kept. Call its Search methods inside [layout.Try].
type Paths struct {
	// Accept, if set, says whether a path may start at a site or a constant. It sees no steps.
	Accept func(start replay.Path) bool
	// Fresh passes over the forms that a handle takes only after many calls. The VM's own search
	// does not, and such a path leads another JVM to the wrong class.
	Fresh bool

	vm      *hotspot.VM
	heap    *heap.Heap
	found   map[core.Address]*replay.Path
	visited map[core.Address]bool // handles and forms
	roles   map[core.Address]role // of the classes of objects met

	start replay.Path // of the search in progress
	steps []string
}

// NewPaths returns a search that has found nothing yet.
func NewPaths(vm *hotspot.VM) *Paths {
	return &Paths{
		vm: vm, found: map[core.Address]*replay.Path{},
		visited: map[core.Address]bool{}, roles: map[core.Address]role{},
	}
}

// Of returns the path found to a class, or nil.
func (p *Paths) Of(class hotspot.Class) *replay.Path { return p.found[class.Address] }

// Name gives the hidden classes in a result their paths. For those not yet
// found it searches the whole VM in the order of the VM's own search, and stops
// when it has them all. If the dump lacks part of that search, the lines that
// depend on its outcome are left out.
func (p *Paths) Name(r *Result) error {
	if !r.File.Dialect.Paths {
		return nil
	}
	return layout.Try(func() {
		var wanted []core.Address
		for _, line := range r.File.Lines {
			eachNameable(line, func(c *replay.Class) { wanted = append(wanted, core.Address(c.Address)) })
		}
		whole := r.attempt(pathPart, func() { p.searchUntilFound(wanted) })
		r.checkOffsets()
		r.File.Lines = slices.DeleteFunc(r.File.Lines, func(line replay.Line) bool {
			named := true
			eachNameable(line, func(c *replay.Class) {
				c.Path = p.found[core.Address(c.Address)]
				named = named && c.Path != nil
			})
			if load, ok := line.(*replay.InstanceKlass); ok {
				load.Unnamed = !named
			}
			return !named && !whole && r.absent(pathPart) != nil
		})
	})
}

// eachNameable visits the hidden classes of a line that lack a path, where the format allows one.
func eachNameable(line replay.Line, visit func(*replay.Class)) {
	replay.EachClass(line, func(c *replay.Class) {
		if field, ok := line.(*replay.StaticField); ok && c != &field.Class {
			return
		}
		if c.Path == nil && replay.IsHiddenName(c.Name) && c.Name[0] != '[' {
			visit(c)
		}
	})
}

func (p *Paths) searchUntilFound(wanted []core.Address) {
	allFound := func() bool {
		for len(wanted) > 0 && p.found[wanted[0]] != nil {
			wanted = wanted[1:]
		}
		return len(wanted) == 0
	}
	if allFound() {
		return
	}
	for class := range p.vm.Classes() {
		p.SearchClass(class)
		if allFound() {
			return
		}
	}
}

// SearchClass searches from a class's call sites, and then from its method handle constants.
func (p *Paths) SearchClass(class hotspot.Class) {
	if !class.IsLinked() {
		return
	}
	pool := class.Pool()
	references := p.references(pool)
	if references.IsNull() || class.IsHidden() {
		return
	}
	// Each site has a resolved reference, after those of the constants.
	constants := pool.ReferenceMap()
	if pool.MayHaveCallSites(references.Length() - len(constants)) {
		for _, method := range class.Methods() {
			for site := range method.CallSites() {
				p.searchSite(site)
			}
		}
	}
	for i, index := range constants {
		if pool.Tag(int(index)) != classfile.TagMethodHandle {
			continue
		}
		handle := references.Element(i)
		if !handle.IsNull() && p.begin(replay.Path{Host: class.Ref(), Index: int(index)}) {
			p.handle(handle)
		}
	}
}

// searchSite searches from one call site.
func (p *Paths) searchSite(site hotspot.CallSite) {
	pool, method := site.Method.Pool(), site.Method.Ref()
	if !site.Dynamic {
		if holder, _ := pool.Halves(site.PoolIndex); pool.Tag(holder) != classfile.TagClass {
			return
		}
	}
	if !p.begin(replay.Path{Host: method.Class, Method: method.Name, Signature: method.Signature, Index: site.BCI}) {
		return
	}
	p.step("<adapter>", func() { p.note(site.Adapter.Holder()) })
	references := p.references(pool)
	if site.Appendix >= 0 {
		p.step("<appendix>", func() { p.object(references.Element(site.Appendix)) })
	}
	if site.Dynamic {
		specifier, _ := pool.Halves(site.PoolIndex)
		handle, _ := pool.Bootstrap(specifier)
		if i := slices.Index(pool.ReferenceMap(), uint16(handle)); i >= 0 {
			p.step("<bsm>", func() { p.object(references.Element(i)) })
		}
	}
}

func (p *Paths) begin(start replay.Path) bool {
	p.start, p.steps = start, p.steps[:0]
	return p.Accept == nil || p.Accept(start)
}

func (p *Paths) references(pool hotspot.Pool) heap.Object {
	if p.heap == nil {
		p.heap = heap.Of(p.vm)
	}
	return p.heap.Handle(pool.References())
}
