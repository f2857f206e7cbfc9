package ci

import (
	"slices"
	"strings"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/hotspot"
)

// Replay returns the compiler's snapshot. What the dump lacks is left out, and
// listed by [Result.Missing]. It is an error if the snapshot cannot be found,
// or if the layout is in doubt.
func (c Compilation) Replay(options Options) (*Result, error) {
	return layout.Get(func() *Result {
		s := snapshot{builder: newBuilder(c.Method.VM, options), Compilation: c}
		s.readList()
		settings, prefix := c.Env, "_jvmti_"
		if !settings.Has("_jvmti_can_post_on_exceptions") {
			settings, prefix = s.vm.Statics("JvmtiExport"), "_"
		}
		s.header(settings, prefix, s.listed, c.Method.Holder())
		for _, e := range s.entries {
			s.write(e)
		}
		s.compile()
		s.checkLayout()
		return s.Result
	})
}

type snapshot struct {
	*builder
	Compilation
	listed  int // how many objects the list holds, readable or not
	entries []entry
	byCI    map[core.Address]entry
	kinds   map[core.Address]kind // by label
}

// entry is a ci object, and the VM's own object that it stands for.
type entry struct {
	ci, metadata core.Address
	label        core.Address // its vtable pointer, which is the same for all of a kind
}

type kind uint8

const (
	arrayKind kind = iota // and whatever else is not recognised
	classKind
	methodKind
	profileKind
)

func (s *snapshot) readList() {
	factory := s.Env.Follow("_factory", "ciObjectFactory")
	through(s.Env, "_factory", func() {
		// A factory starts with its arena, which in a debug build follows a header.
		const headerWords = 4
		for i := range headerWords {
			if s.vm.Pointer(factory.Address.Add(int64(i*s.vm.Image.PointerSize))) == s.Env.Pointer("_arena") {
				return
			}
		}
		layout.Failf("the factory does not use the ciEnv's arena")
	})
	var addresses []core.Address
	through(factory, "_ci_metadata", func() {
		list := factory.AddressOf("_ci_metadata")
		if strings.HasSuffix(factory.Field("_ci_metadata").CType, "*") {
			list = s.vm.Pointer(list)
		}
		if addresses = s.vm.GrowablePointers(list); len(addresses) == 0 {
			layout.Failf("the list is empty")
		}
	})
	s.listed, s.byCI = len(addresses), make(map[core.Address]entry, len(addresses))
	for _, at := range addresses {
		// A thread that was stopped while inserting has one entry twice.
		if _, twice := s.byCI[at]; !twice {
			s.attempt(objectPart, func() {
				e := entry{at, s.vm.At("ciMetadata", at).Pointer("_metadata"), s.vm.Pointer(at)}
				s.entries, s.byCI[at] = append(s.entries, e), e
			})
		}
	}
	s.learnKinds(factory)
}

// learnKinds labels entries by example, since vtables have no symbols: Object
// is always listed, and so are the compiled method and any profile's method.
func (s *snapshot) learnKinds(factory layout.Object) {
	s.kinds = map[core.Address]kind{}
	labels := make(map[core.Address]core.Address, len(s.entries))
	for _, e := range s.entries {
		labels[e.metadata] = e.label
	}
	learn := func(metadata core.Address, k kind) bool {
		label, listed := labels[metadata]
		if _, taken := s.kinds[label]; listed && !taken {
			s.kinds[label] = k
		}
		return listed
	}
	if !learn(s.vm.ObjectClass().Address, classKind) {
		if t := s.parts[objectPart]; IsAbsent(t.first) {
			layout.Fail(t.first)
		}
		blame(factory, "_ci_metadata", s.vm.At("ciMetadata", 0), "_metadata", "the compiler's list does not hold java.lang.Object")
	}
	learn(s.Method.Address, methodKind)
	slices.ContainsFunc(s.entries, func(e entry) bool {
		if s.kinds[e.label] != methodKind {
			return false
		}
		profile, _ := layout.Get(s.vm.MethodAt(e.metadata).Profile) // its own line reports a failure
		return !profile.IsNull() && learn(profile.Address, profileKind)
	})
}

func (s *snapshot) write(e entry) {
	switch s.kinds[e.label] {
	case classKind:
		class := s.vm.ClassAt(e.metadata)
		s.class(class, func() int64 { return s.classState(s.vm.At("ciInstanceKlass", e.ci), class) })
	case methodKind:
		s.attempt(methodPart, func() { s.method(s.vm.At("ciMethod", e.ci), s.vm.MethodAt(e.metadata)) })
	case profileKind:
		s.attempt(profilePart, func() { s.profile(s.vm.At("ciMethodData", e.ci), s.vm.At("MethodData", e.metadata)) })
	case arrayKind:
		s.attempt(objectPart, func() {
			if class := s.vm.ClassAt(e.metadata); !class.IsArray() || !strings.HasPrefix(class.Name(), "[") {
				layout.Failf("the object at %v is of no known kind", e.ci)
			}
		})
	}
}

func (s *snapshot) classState(seen layout.Object, class hotspot.Class) int64 {
	live, state := class.State(), seen.Int("_init_state")
	if state < s.vm.Constant("InstanceKlass::loaded") || state > live {
		// A shared ci class may have been made before its class was loaded in full.
		if !seen.Bool("_is_shared") || state != 0 {
			seen.Reject("_init_state", "it holds %d, but the class %s has only reached %d", state, class.Name(), live)
		}
	}
	if seen.Bool("_is_shared") {
		return live // one that all compilations share keeps no state of its own
	}
	return state
}

func (s *snapshot) method(seen layout.Object, method hotspot.Method) {
	line := s.methodState(method)
	if line == nil {
		return
	}
	if seen.Has("_code_size") && seen.Int("_code_size") != int64(method.CodeSize()) {
		blame(seen, "_interpreter_invocation_count", seen, "_code_size", "the code size beside it is not that of "+line.Method.String())
	}
	line.InterpreterInvocations = int32(seen.Int("_interpreter_invocation_count"))
	line.InterpreterThrowouts = int32(seen.Int("_interpreter_throwout_count"))
	line.InstructionsSize = int32(seen.Int("_inline_instructions_size"))
	s.add(line)
}

// metadataOf returns the VM's object for a ci object, which must be a listed one of the given kinds.
func (s *snapshot) metadataOf(ci core.Address, kinds ...kind) core.Address {
	e, listed := s.byCI[ci]
	if !listed {
		if first := s.parts[objectPart].first; IsAbsent(first) {
			layout.Fail(first)
		}
	}
	if !listed || !slices.Contains(kinds, s.kinds[e.label]) {
		layout.Failf("%v is not among the compiler's classes and methods", ci)
	}
	return e.metadata
}

func (s *snapshot) methodOf(ci core.Address) replay.Method {
	return s.methodRef(s.vm.MethodAt(s.metadataOf(ci, methodKind)))
}
