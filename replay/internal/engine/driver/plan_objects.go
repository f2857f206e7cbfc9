package driver

import (
	"github.com/replay/replay/replay/internal/java"
	"github.com/replay/replay/replay/internal/snapshot"
)

// objects makes them all blank first, since they refer to each other in cycles.
func (p *planner) objects() {
	interned, own := map[snapshot.Name]bool{}, p.singletons()
	for id, object := range p.snapshot.AllObjects() {
		if own[id] {
			continue
		}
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
		if own[id] {
			continue
		}
		p.about(object.Class)
		for _, field := range object.Fields {
			p.begin("field").object(id).class(field.Class).word(field.Name).word(field.Descriptor).value(field.Value)
		}
		for _, element := range object.Elements {
			p.begin("element").object(id).integer(element.Index).value(element.Value)
		}
	}
}

// singletons takes this JVM's own for such objects as Boolean.TRUE and the JDK's enum constants, where the JDK keeps
// its static fields. Code compares the data with those by identity.
func (p *planner) singletons() map[snapshot.ObjectID]bool {
	own := map[snapshot.ObjectID]bool{}
	for id, class := range p.snapshot.AllClasses() {
		if !p.jvm.sameLayout || !p.keepsOwnStatics(class) || class.State != snapshot.Initialized || class.Background {
			continue
		}
		for _, field := range class.Statics {
			ofItsClass := field.Object != 0 && java.Type(field.Descriptor) == java.TypeOf(string(class.Name))
			if ofItsClass && !own[field.Object] && p.snapshot.Object(field.Object).Kind == snapshot.Instance {
				own[field.Object] = true
				p.about(id)
				p.begin("own").object(field.Object).class(id).word(field.Name).word(field.Descriptor)
			}
		}
	}
	return own
}
