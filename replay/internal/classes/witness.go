package classes

import (
	"iter"
	"slices"

	"github.com/replay/replay/core"
	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/hotspot/rebuild"
	"github.com/replay/replay/replay/internal/java/classfile"
)

// The compiler asks the class hierarchy whether a class has subclasses, whether an interface has
// one implementor and whether a method is overridden. With fewer classes loaded it would be bolder
// than it was. A witness is a class that is loaded only to keep such an answer the same. Since
// the answers are none, one or many, two witnesses settle any question.
const enough = 2

// witnesses chooses them for one file.
type witnesses struct {
	*fitting
	present map[core.Address]use             // what the file loads and links so far
	below   map[core.Address][]hotspot.Class // the present direct subclasses of a class, and topmost implementors of an interface
	seen    map[core.Address]bool            // the methods that the compiler saw, and the classes that its code uses
	lines   []replay.Line
}

func (f *fitting) addWitnesses() {
	w := witnesses{fitting: f, present: map[core.Address]use{}, below: map[core.Address][]hotspot.Class{}, seen: map[core.Address]bool{}}
	for _, m := range f.methods {
		f.attempt(func() { w.seen[m.Address], w.seen[m.Holder().Address] = true, true })
	}
	for _, class := range f.referredTo() {
		w.seen[class.Address] = true
	}
	var classes []hotspot.Class
	for _, state := range f.states {
		class, how := f.vm.ClassOf(state.Class), loaded
		if state.Linked {
			how = linked
		}
		if from := f.sourceOf(class); from == fromJDK || from.isApplication() || from == jdkHidden && f.file.Dialect.Paths {
			f.attempt(func() { w.note(class, how); classes = append(classes, class) })
		}
	}
	for _, class := range classes {
		f.attempt(func() {
			switch {
			case class.HasAccess(classfile.Interface):
				w.implementors(class)
			case !class.Super().IsNull() && class.Pointer("_subklass") != 0:
				w.overriders(class)
				w.subclasses(class)
			}
		})
	}
	if !f.incomplete() {
		f.prepend(w.lines...)
	}
}

func (w *witnesses) note(class hotspot.Class, how use) {
	for c := range class.Lineage() {
		was, super := w.present[c.Address], c.Super()
		if was >= how {
			return
		}
		if w.present[c.Address] = how; was != unused || super.IsNull() || c.HasAccess(classfile.Interface) {
			continue
		}
		w.below[super.Address] = append(w.below[super.Address], c)
		for _, iface := range c.AllInterfaces() {
			if !super.Implements(iface) {
				w.below[iface.Address] = append(w.below[iface.Address], c)
			}
		}
	}
}

func (w *witnesses) add(class hotspot.Class, how use) {
	if w.present[class.Address] >= how {
		return
	}
	w.note(class, how)
	if how == loaded {
		w.lines = append(w.lines, &replay.InstanceKlass{Class: class.Ref()})
		return
	}
	// Only this kind of line links a class. With no constant resolved, it loads nothing else.
	w.lines = append(w.lines, &replay.ClassState{Class: class.Ref(), Linked: true, Tags: rebuild.ReloadedTags(class, nil)})
}

// cost orders the candidates: the less that a case shows of the application, the better.
type cost uint8

const (
	free cost = iota
	jdkClass
	jarClass
	generated // and so absent from the application's own class path
	lambda
	unusable
)

func (w *witnesses) costOf(class hotspot.Class) cost {
	if w.present[class.Address] != unused {
		return free
	}
	switch from := w.sourceOf(class); {
	case from == fromJDK && w.jdk.optionalModule(class) == "" && class.Unchanged() == nil:
		return jdkClass
	case from == fromJar && hasSourceFile(class):
		return jarClass
	case from == fromJar:
		return generated
	case from.isHidden():
		return lambda
	}
	return unusable
}

// complete makes sure of n classes below the subject, by adding the cheapest of the candidates.
// It stops looking once it has enough that cost no more than is fair.
func (w *witnesses) complete(n int, subject hotspot.Class, fair cost, candidates iter.Seq[hotspot.Class]) {
	if n -= len(w.below[subject.Address]); n <= 0 {
		return
	}
	dearest := lambda
	if w.sourceOf(subject) == fromJDK && !w.seen[subject.Address] {
		dearest = jdkClass // every compilation lists some of the JDK's classes, used or not
	}
	var byCost [unusable + 1][]hotspot.Class
	cheap := 0
	for class := range candidates {
		c := w.costOf(class)
		if c == free || c <= fair && slices.Contains(byCost[c], class) {
			continue
		}
		if byCost[c] = append(byCost[c], class); c <= fair {
			if cheap++; cheap == n {
				break
			}
		}
	}
	for _, class := range slices.Concat(byCost[:dearest+1]...) {
		if c := w.costOf(class); n > 0 && c != free && (c != lambda || w.canName(class)) {
			w.add(class, loaded)
			n--
		}
	}
}

func (w *witnesses) canName(hidden hotspot.Class) bool {
	return w.file.Dialect.Paths && w.searchHost(hidden) || w.sourceOf(hidden) == appHidden
}

// implementors keeps an interface that the code uses from passing for its only implementor.
func (w *witnesses) implementors(iface hotspot.Class) {
	if !w.seen[iface.Address] {
		return
	}
	only := iface.Implementor()
	if only != iface {
		if !only.IsNull() {
			w.complete(1, iface, jarClass, slices.Values([]hotspot.Class{only}))
		}
		return
	}
	// The VM keeps no list of them. Those of the JDK's interfaces are mostly among its own classes.
	searches := []iter.Seq[hotspot.Class]{w.vm.Classes()}
	if w.sourceOf(iface) == fromJDK {
		searches = slices.Insert(searches, 0, iface.LoadedBeside())
	}
	w.complete(enough, iface, jarClass, func(yield func(hotspot.Class) bool) {
		for _, search := range searches {
			for c := range search {
				if c.Implements(iface) && !c.HasAccess(classfile.Interface) && !c.Super().Implements(iface) && !yield(c) {
					return
				}
			}
		}
	})
}

// subclasses keeps a class from passing for a leaf, and an abstract one for its only subclass.
func (w *witnesses) subclasses(class hotspot.Class) {
	n, fair := 1, jarClass
	if class.HasAccess(classfile.Abstract) {
		n = enough
	}
	if w.sourceOf(class) == fromJDK {
		fair = jdkClass
	}
	w.complete(n, class, fair, class.Subclasses())
}

// overriders keeps each method that the compiler saw from passing for the only one that a
// receiver of this class can reach. The VM counts only classes that are concrete and linked.
func (w *witnesses) overriders(context hotspot.Class) {
	if !context.IsLinked() {
		return
	}
	type question struct {
		slot   int
		first  hotspot.Class // to answer
		target hotspot.Method
	}
	var open []question
	for slot := range context.VtableLen() {
		if m := context.Virtual(slot); w.seen[m.Address] && m.Access()&classfile.Final == 0 {
			open = append(open, question{slot: slot})
		}
	}
	if len(open) == 0 {
		return
	}
	for class := range w.receivers(context) {
		var still []question
		for _, q := range open {
			switch target := class.Virtual(q.slot); {
			case q.first.IsNull() && w.canLink(class):
				q.first, q.target = class, target
			case !q.first.IsNull() && target != q.target && w.canLink(class):
				w.add(q.first, linked)
				w.add(class, linked)
				continue
			}
			still = append(still, q)
		}
		if open = still; len(open) == 0 {
			return
		}
	}
	for _, q := range open {
		if !q.first.IsNull() && q.target != context.Virtual(q.slot) {
			w.add(q.first, linked)
		}
	}
}

func (w *witnesses) canLink(class hotspot.Class) bool {
	return w.present[class.Address] == linked || w.costOf(class) <= generated && !w.stated[class.Address]
}

// receivers yields the concrete, linked classes at and below one: first those that the file links
// anyway, then all.
func (w *witnesses) receivers(context hotspot.Class) iter.Seq[hotspot.Class] {
	return func(yield func(hotspot.Class) bool) {
		visited := map[core.Address]bool{} // a damaged class can be below itself
		for pending := []hotspot.Class{context}; len(pending) > 0; pending = pending[1:] {
			class := pending[0]
			if w.present[class.Address] != linked || visited[class.Address] {
				continue
			}
			visited[class.Address] = true
			if pending = append(pending, w.below[class.Address]...); !class.HasAccess(classfile.Abstract) && !yield(class) {
				return
			}
		}
		for class := range context.Descendants() {
			if class.IsLinked() && !class.HasAccess(classfile.Abstract) && !yield(class) {
				return
			}
		}
	}
}
