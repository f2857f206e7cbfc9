package reduce

import (
	"slices"
	"strings"

	"github.com/replay/replay/replay/internal/java"
	"github.com/replay/replay/replay/internal/snapshot"
)

// A value is a static field, a linked call site, a constant, an argument, an object's field or an array's elements.
// It has one owner.
type value struct {
	class  snapshot.ClassID
	method snapshot.MethodID
	object snapshot.ObjectID
	// clear takes it out of a copy of the snapshot. Those of one owner must be cleared last to first.
	clear func(*snapshot.Snapshot)
}

func valuesOf(all *snapshot.Snapshot) (values []value) {
	if all.Invocation != nil {
		for i := range all.Invocation.Arguments {
			values = append(values, value{clear: func(s *snapshot.Snapshot) {
				s.Invocation.Arguments[i].Value = snapshot.Value{}
			}})
		}
	}
	for id, class := range all.AllClasses() {
		for i := range class.Statics {
			values = append(values, value{class: id, clear: func(s *snapshot.Snapshot) {
				s.Class(id).Statics = slices.Delete(s.Class(id).Statics, i, i+1)
			}})
		}
	}
	for id, method := range all.AllMethods() {
		values = append(values, sitesOf(id, method)...)
	}
	for id, object := range all.AllObjects() {
		values = append(values, contentOf(all, id, object)...)
	}
	return values
}

func sitesOf(id snapshot.MethodID, method *snapshot.Method) (values []value) {
	for i, call := range method.Calls {
		if call.Adapter != 0 {
			values = append(values, value{method: id, clear: func(s *snapshot.Snapshot) {
				s.Method(id).Calls[i] = snapshot.CallSite{BCI: call.BCI}
			}})
		}
	}
	for i, constant := range method.Constants {
		if constant.Object != 0 {
			values = append(values, value{method: id, clear: func(s *snapshot.Snapshot) {
				s.Method(id).Constants[i].Object = 0
			}})
		}
	}
	return values
}

func contentOf(all *snapshot.Snapshot, id snapshot.ObjectID, object *snapshot.Object) (values []value) {
	if len(object.Elements) > 0 {
		return []value{{object: id, clear: func(s *snapshot.Snapshot) { s.Object(id).Elements = nil }}}
	}
	for i, field := range object.Fields {
		// The workings of a method handle go only as a whole.
		holder := string(all.Class(field.Class).Name)
		isBoundNumber := !field.IsReference() && strings.HasPrefix(holder, java.SpeciesPrefix)
		if !strings.HasPrefix(holder, java.InvokePackage) || isBoundNumber {
			values = append(values, value{object: id, clear: func(s *snapshot.Snapshot) {
				s.Object(id).Fields = slices.Delete(s.Object(id).Fields, i, i+1)
			}})
		}
	}
	return values
}

// withValues returns a copy of the whole snapshot that lacks only the values that are gone.
func (in *inputs) withValues(gone removed) *snapshot.Snapshot {
	s := in.all.Clone()
	for i, v := range slices.Backward(in.values) {
		if gone[part{valuePart, i}] {
			v.clear(s)
		}
	}
	return s
}

// valueGroups has first those that lead to objects, and then what is in the objects.
func (in *inputs) valueGroups(gone removed, r snapshot.Removal) [][]part {
	reachable := r.Reachable(in.withValues(gone))
	return [][]part{
		gone.among(valuePart, len(in.values), func(i int) bool {
			v := in.values[i]
			return v.object == 0 && !r.Classes[v.class] && !r.Methods[v.method]
		}),
		gone.among(valuePart, len(in.values), func(i int) bool { return reachable[in.values[i].object] }),
	}
}
