package driver

import "github.com/replay/replay/replay/internal/snapshot"

// objects makes them all blank first, since they refer to each other in cycles.
func (p *planner) objects() {
	interned := map[snapshot.Name]bool{}
	for id, object := range p.snapshot.AllObjects() {
		p.about(object.Class)
		switch object.Kind {
		case snapshot.Instance:
			p.begin("new").object(id).class(object.Class)
		case snapshot.Array:
			p.begin("new-array").object(id).class(object.Class).integer(object.Length)
		case snapshot.Mirror, snapshot.PrimitiveMirror:
			p.begin("mirror").object(id).class(object.Class)
			p.flag(object.Kind == snapshot.PrimitiveMirror && object.Class != 0)
		case snapshot.String:
			// A literal must be the string that the same text gives elsewhere, but two objects must stay two.
			intern := !object.Masked && !interned[object.Text]
			interned[object.Text] = interned[object.Text] || intern
			p.begin("string").object(id).flag(intern).flag(object.Hashed).word(object.Text)
		}
		if object.Target != 0 {
			p.begin("target").object(id).method(object.Target)
		}
	}
	for id, object := range p.snapshot.AllObjects() {
		p.about(object.Class)
		for _, field := range object.Fields {
			p.begin("field").object(id).class(field.Class).word(field.Name).word(field.Descriptor).value(field.Value)
		}
		for _, element := range object.Elements {
			p.begin("element").object(id).integer(element.Index).value(element.Value)
		}
	}
}
