package ci

import (
	"strconv"
	"strings"

	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/hotspot/heap"
)

// This file walks from a method handle to the hidden classes behind it. The
// order of the fields decides which path is found first, and is the VM's.

const (
	maxSteps      = 1 << 14
	maxBoundField = 99
)

// role is what an object is to the search.
type role uint8

const (
	otherObject role = iota
	boundHandle
	countingHandle // it takes another form once it has been called often
	directHandle
	constantCallSite
)

func (p *Paths) roleOf(object heap.Object) role {
	class := object.Class()
	r, known := p.roles[class.Address]
	if known {
		return r
	}
	for c := range class.Lineage() {
		switch c.Name() {
		case "java/lang/invoke/DirectMethodHandle":
			r = directHandle
		case "java/lang/invoke/MethodHandleImpl$CountingWrapper":
			r = countingHandle
		case "java/lang/invoke/ConstantCallSite":
			r = constantCallSite
		case "java/lang/invoke/MethodHandle":
			r = max(r, boundHandle)
		}
	}
	p.roles[class.Address] = r
	return r
}

func (p *Paths) step(name string, walk func()) {
	if len(p.steps) == maxSteps {
		layout.Failf("method handles are nested more than %d deep", maxSteps)
	}
	p.steps = append(p.steps, name)
	walk()
	p.steps = p.steps[:len(p.steps)-1]
}

// field steps into a field of an object, unless it is absent or null.
func (p *Paths) field(owner heap.Object, name string, walk func(heap.Object)) bool {
	object := owner.Field(name)
	if !object.IsNull() {
		p.step(name, func() { walk(object) })
	}
	return !object.IsNull()
}

func (p *Paths) note(class hotspot.Class) {
	if p.found[class.Address] == nil && class.IsHidden() {
		path := p.start
		path.Steps = strings.Join(p.steps, " ")
		p.found[class.Address] = &path
	}
}

// firstVisit also guards against cycles. A second visit could find nothing new.
func (p *Paths) firstVisit(object heap.Object) bool {
	if p.visited[object.Address] {
		return false
	}
	p.visited[object.Address] = true
	return true
}

func (p *Paths) object(object heap.Object) {
	if object.IsNull() {
		return
	}
	switch p.roleOf(object) {
	case boundHandle, countingHandle, directHandle:
		p.handle(object)
	case constantCallSite:
		p.field(object, "target", func(target heap.Object) { p.note(target.Class()) })
	case otherObject:
	}
}

func (p *Paths) handle(handle heap.Object) {
	if !p.firstVisit(handle) {
		return
	}
	if !p.Fresh || p.roleOf(handle) != countingHandle {
		p.field(handle, "form", p.form)
	}
	if p.roleOf(handle) == directHandle {
		p.field(handle, "member", p.member)
		return
	}
	bound := func(argument heap.Object) {
		p.note(argument.Class())
		p.object(argument)
	}
	for i := range maxBoundField + 1 {
		if !p.field(handle, "argL"+strconv.Itoa(i), bound) {
			return
		}
	}
}

func (p *Paths) form(form heap.Object) {
	if !p.firstVisit(form) || p.Fresh && !form.Field("customized").IsNull() {
		return
	}
	p.field(form, "vmentry", p.member)
	p.field(form, "names", func(names heap.Object) {
		for i := range names.Length() {
			p.step(strconv.Itoa(i), func() { p.field(names.Element(i), "function", p.function) })
		}
	})
}

func (p *Paths) function(function heap.Object) {
	p.field(function, "member", p.member)
	p.field(function, "resolvedHandle", p.handle)
	p.field(function, "invoker", p.handle)
}

func (p *Paths) member(member heap.Object) {
	at, resolved := member.Field("method").AddressOf("vmtarget")
	if !resolved {
		return
	}
	if target := p.vm.MethodAt(p.vm.Pointer(at)); !target.IsNull() {
		p.step("<vmtarget>", func() { p.note(target.Holder()) })
	}
}
