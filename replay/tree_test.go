package replay

import (
	"slices"
	"testing"
)

func TestTreeKnowsCallersAndCallees(t *testing.T) {
	var c Compile
	for _, depth := range []int{0, 1, 2, 2, 1, 3, 0} { // with a jump in depth, and a second root
		c.Inline = append(c.Inline, InlineNode{Depth: depth})
	}
	tree := c.Tree()
	var callers, ends []int
	for _, call := range tree {
		callers, ends = append(callers, call.Caller), append(ends, call.End)
	}
	if want := []int{NoCaller, 0, 1, 1, 0, 4, NoCaller}; !slices.Equal(callers, want) {
		t.Errorf("the callers are %v, want %v", callers, want)
	}
	if want := []int{6, 4, 3, 4, 6, 6, 7}; !slices.Equal(ends, want) {
		t.Errorf("the ends are %v, want %v", ends, want)
	}
	if got := slices.Collect(tree.Callees(0)); !slices.Equal(got, []int{1, 4}) {
		t.Errorf("the root's callees are %v", got)
	}
}
