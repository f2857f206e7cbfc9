package profile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/replay/replay/core"
	"github.com/replay/replay/replay"
)

// Options say which profiles to list, and how much of each.
type Options struct {
	// Method selects methods. If nil, they are those of the compilation.
	Method *replay.Pattern
	// Top, if above 0, keeps only that many of the hottest.
	Top int
	// Raw adds every record's cells.
	Raw bool
	// Live takes a core's profiles from the VM, even where the compiler had a copy.
	Live bool
	// NoCode leaves out a core's bytecode.
	NoCode bool
	// BlamedPC, if set, is asked for the place in compiled code that crashed, or 0.
	BlamedPC func() core.Address
}

// FromFile lists the profiles in a replay file.
func FromFile(doc *replay.Document, options Options) (*Listing, error) {
	layout := doc.InferLayout()
	all := snapshots(&doc.File, func(line *replay.MethodData, d *data) {
		d.shape, d.reasons = layout.Shape, layout.TrapReasons
		d.counters, _ = layout.Counters(line) // without them, the records are still worth having
	})
	listing := &Listing{Layout: &layout}
	for _, problem := range doc.Unread("ciMethodData") {
		listing.Missing = append(listing.Missing, fmt.Sprintf("line %d: %s", problem.Line, problem.Message))
	}
	const cutOff = "it ends before its compile line, so the VM died while writing it or it was cut off"
	if doc.Compile() == nil {
		listing.Notes = append(listing.Notes, "The file may lack profiles: "+cutOff+".")
	}
	if len(all) == 0 {
		why := "the file has no ciMethodData line; C1 needs none"
		if listing.Missing != nil {
			why = listing.Missing[0]
		} else if doc.Compile() == nil {
			why = "the file has no ciMethodData line; " + cutOff
		}
		return nil, fmt.Errorf("%w: %s", ErrNoProfile, why)
	}

	chosen := all
	if pattern := options.Method; pattern != nil {
		chosen = slices.DeleteFunc(slices.Clone(all), func(d *data) bool { return !pattern.Matches(d.method) })
		if len(chosen) == 0 {
			methods := make([]replay.Method, len(all))
			for i, d := range all {
				methods[i] = d.method
			}
			err := fmt.Errorf("%w: %w", ErrNoProfile, pattern.NoMatch(methods))
			if listing.Missing != nil {
				err = fmt.Errorf("%w\nIt may be in a profile that could not be read: %s", err, listing.Missing[0])
			}
			return nil, err
		}
	}
	listing.list(chosen, options, func(*data, *Method) {})
	return listing, nil
}

// list fills the listing. complete adds what only the source knows to a decoded method.
func (l *Listing) list(chosen []*data, options Options, complete func(*data, *Method)) {
	if l.Ranked = l.Ranked || options.Top > 0; l.Ranked {
		heat := make(map[*data]int, len(chosen))
		for _, d := range chosen {
			heat[d] = d.heat()
		}
		slices.SortStableFunc(chosen, func(a, b *data) int { return cmp.Compare(heat[b], heat[a]) })
	}
	if options.Top > 0 {
		chosen = chosen[:min(options.Top, len(chosen))]
	}
	l.Methods = func(yield func(*Method) bool) {
		for _, d := range chosen {
			m := d.decode(options.Raw)
			if complete(d, m); !yield(m) {
				return
			}
		}
	}
}

// snapshots returns a file's profiles: the compiled method's, then those of the
// inlined methods in the tree's order, then the rest by name. layOut sets what
// depends on the VM.
func snapshots(file *replay.File, layOut func(*replay.MethodData, *data)) []*data {
	// A path may be on some mentions of a class and not on others.
	key := func(m replay.Method) replay.Method {
		if m.Class.Name != "" {
			m.Class.Path = nil
		}
		return m
	}
	invocations, rank := map[replay.Method]int{}, map[replay.Method]int{}
	for _, line := range file.Lines {
		if state, ok := line.(*replay.MethodState); ok {
			invocations[key(state.Method)] = int(state.InterpreterInvocations)
		}
	}
	if compile := file.Compile(); compile != nil {
		for i, node := range slices.Backward(compile.Inline) {
			rank[key(node.Method)] = i - len(compile.Inline)
		}
		rank[key(compile.Method)] = -len(compile.Inline) - 1
	}

	var list []*data
	for line := range file.Profiles() {
		d := &data{method: key(line.Method), source: Snapshot, maturity: line.Maturity(), cells: line.Cells}
		d.invocations = invocations[d.method]
		d.classAt = namer(line.Classes, func(c replay.ClassCell) (int, string) { return c.Index, className(c.Class) })
		d.methodAt = namer(line.Methods, func(m replay.MethodCell) (int, string) { return m.Index, MethodName(m.Method) })
		layOut(line, d)
		list = append(list, d)
	}
	slices.SortStableFunc(list, func(a, b *data) int {
		return cmp.Or(rank[a.method]-rank[b.method], compareMethods(a.method, b.method))
	})
	return list
}

func compareMethods(a, b replay.Method) int {
	return cmp.Or(cmp.Compare(a.Class.Name, b.Class.Name), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Signature, b.Signature))
}

// namer looks up a cell in one of a profile's lists.
func namer[T any](list []T, entry func(T) (index int, name string)) func(int) string {
	var names map[int]string
	return func(index int) string {
		if names == nil {
			names = make(map[int]string, len(list))
			for _, item := range list {
				at, name := entry(item)
				names[at] = name
			}
		}
		return cmp.Or(names[index], unnamed)
	}
}
