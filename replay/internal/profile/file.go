package profile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/replay/replay/replay"
)

// FromFile lists the profiles in a replay file.
func FromFile(doc *replay.Document, options Options) (*Listing, error) {
	inferred := doc.InferLayout()
	all := Snapshots(&doc.File, func(line *replay.MethodData, d *Data) {
		d.Shape, d.Reasons = inferred.Shape, inferred.TrapReasons
		d.Counters, _ = inferred.Counters(line) // without them, the records are still worth having
	})
	listing := &Listing{Layout: &inferred}
	for _, problem := range doc.Unread("ciMethodData") {
		listing.Missing = append(listing.Missing, fmt.Errorf("line %d: %s", problem.Line, problem.Message))
	}
	const cutOff = "it ends before its compile line, so the VM died while writing it or it was cut off"
	if doc.Compile() == nil {
		listing.Notes = append(listing.Notes, "The file may lack profiles: "+cutOff+".")
	}
	if len(all) == 0 {
		why := "the file has no ciMethodData line; C1 needs none"
		if listing.Missing != nil {
			why = listing.Missing[0].Error()
		} else if doc.Compile() == nil {
			why = "the file has no ciMethodData line; " + cutOff
		}
		return nil, fmt.Errorf("%w: %s", ErrNoProfile, why)
	}

	chosen := all
	if pattern := options.Method; pattern != nil {
		chosen = slices.DeleteFunc(slices.Clone(all), func(d *Data) bool { return !pattern.Matches(d.Method) })
		if len(chosen) == 0 {
			methods := make([]replay.Method, len(all))
			for i, d := range all {
				methods[i] = d.Method
			}
			err := fmt.Errorf("%w: %w", ErrNoProfile, pattern.NoMatch(methods))
			if listing.Missing != nil {
				err = fmt.Errorf("%w\nIt may be in a profile that could not be read: %w", err, listing.Missing[0])
			}
			return nil, err
		}
	}
	return listing, listing.Fill(chosen, options, func(*Data, *Method) {})
}

// Snapshots returns a file's profiles: the compiled method's, then those of the
// inlined methods in the tree's order, then the rest by name. layOut sets what
// depends on the VM.
func Snapshots(file *replay.File, layOut func(*replay.MethodData, *Data)) []*Data {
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

	var list []*Data
	for line := range file.Profiles() {
		d := &Data{Method: key(line.Method), Source: Snapshot, Maturity: line.Maturity(), Cells: line.Cells}
		d.Invocations = invocations[d.Method]
		d.ClassAt = namer(line.Classes, func(c replay.ClassCell) (int, string) { return c.Index, c.Class.String() })
		d.MethodAt = namer(line.Methods, func(m replay.MethodCell) (int, string) {
			return m.Index, m.Method.String()
		})
		layOut(line, d)
		list = append(list, d)
	}
	slices.SortStableFunc(list, func(a, b *Data) int {
		return cmp.Or(rank[a.Method]-rank[b.Method], ByName(a, b))
	})
	return list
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
		return cmp.Or(names[index], Unnamed)
	}
}
