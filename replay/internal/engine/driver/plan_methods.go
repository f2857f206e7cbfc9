package driver

import (
	"slices"
	"strings"

	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/snapshot"
)

// isIntrinsic reports whether a method is one that the VM makes anew for each descriptor.
func (p *planner) isIntrinsic(method *snapshot.Method) bool {
	return p.snapshot.Class(method.Class).Name == "java/lang/invoke/MethodHandle" &&
		(method.Name == "invokeBasic" || strings.HasPrefix(string(method.Name), "linkTo"))
}

func (p *planner) findMethods() {
	for id, method := range p.snapshot.AllMethods() {
		p.about(method.Class)
		if p.isIntrinsic(method) {
			p.begin("intrinsic").method(id).word(method.Name).word(method.Descriptor)
			continue
		}
		p.begin("method").method(id).class(method.Class).word(method.Name).word(method.Descriptor)
		p.integer(method.CodeSize)
	}
}

func (p *planner) methodState(id snapshot.MethodID) {
	method := p.snapshot.Method(id)
	if p.isIntrinsic(method) {
		return
	}
	p.about(method.Class)
	counts := p.split(method)
	p.begin("counters").method(id).number(counts.own).number(counts.backedges).number(method.Invocations)
	p.integer(method.Throws)
	p.code(id, method)
	if method.Profile != nil {
		p.profile(id, method.Profile, counts)
	}
	p.calls(id, method.Calls)
	for _, constant := range method.Constants {
		p.begin("constant").method(id).integer(constant.BCI).object(constant.Object)
	}
}

// counts are what the VM must hold, in a method's counters and in its profile, to tell a compiler
// how often the method ran, how long its profile has counted, and whether that is mature.
type counts struct {
	own, backedges             int64
	profiled, profiledBackedge int64
	creationMileage            int64
}

func (p *planner) split(method *snapshot.Method) counts {
	// No compiler reads a profile's count of back edges but to tell whether it is mature.
	const manyBackedges = 1 << 27
	total := method.Invocations
	if method.Profile == nil {
		return counts{own: total}
	}
	life := method.Profile.Invocations
	if !p.jvm.tiered {
		c := counts{own: total, creationMileage: max(total-life, 0)}
		if life > total {
			c.backedges = life
		}
		return c
	}
	// A profile is copied after its method's count is read, so it may have counted further. Before
	// JDK 18 the compiler then goes by the method's count, and since by the profile's.
	if p.snapshot.Release < 18 {
		life = min(life, total)
	}
	c := counts{own: max(total-life, 0), profiled: life}
	if method.Profile.Mature {
		c.profiledBackedge = manyBackedges
	}
	return c
}

func (p *planner) code(id snapshot.MethodID, method *snapshot.Method) {
	const profilingLevel = 3
	level := 0
	switch task := p.snapshot.Task; {
	case id == task.Method && task.EntryBCI == replay.NormalEntry:
		return // the JVM would not compile it again
	case method.OptimizedSize > 0:
		level = replay.LevelC2
	case method.Compiled:
		level = profilingLevel
	}
	p.begin("code").method(id).integer(level).integer(method.OptimizedSize)
}

func (p *planner) calls(id snapshot.MethodID, calls []snapshot.CallSite) {
	if slices.ContainsFunc(calls, func(call snapshot.CallSite) bool { return call.Adapter == 0 }) {
		p.begin("call").method(id)
	}
	for _, call := range calls {
		if call.Adapter == 0 {
			p.integer(call.BCI).flag(call.Linked)
		}
	}
	for _, call := range calls {
		if call.Adapter != 0 {
			p.begin("adapter").method(id).integer(call.BCI).method(call.Adapter).object(call.Appendix).object(call.Type)
		}
	}
}
