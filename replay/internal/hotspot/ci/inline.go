package ci

import (
	"slices"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay"
)

const maxInlineNodes = 1 << 20

// compile writes the compile line. A damaged inline tree is kept as far as it
// is sound. One that the dump lost is not, since the line would then be untrue.
func (s *snapshot) compile() {
	var line *replay.Compile
	s.attempt(compilePart, func() {
		line = &replay.Compile{Method: s.methodRef(s.Method), EntryBCI: s.EntryBCI, Level: s.Level}
		if s.Level == replay.LevelC2 && !s.unstarted {
			s.inlineTree(line)
		}
	})
	if line != nil && !layout.IsAbsent(s.parts[compilePart].first) {
		s.add(line)
	}
}

func (s *snapshot) inlineTree(line *replay.Compile) {
	c2 := s.Env.Follow("_compiler_data", "Compile")
	if c2.IsNull() {
		checkNull(s.vm, s.Env, "_compiler_data", func(slot core.Address) bool {
			at := peekPointer(s.vm, slot)
			return s.Thread.OnStack(at) && int32(peekPointer(s.vm, c2.At(at).AddressOf("_compile_id"))) == int32(s.ID) &&
				s.byCI[peekPointer(s.vm, c2.At(at).AddressOf("_method"))].metadata == s.Method.Address
		})
		return
	}
	if !s.Thread.OnStack(c2.Address) {
		s.Env.Reject("_compiler_data", "it does not point into the compiler thread's stack")
	}
	if c2.Int("_compile_id") != int64(s.ID) {
		c2.Disagree("_compile_id", s.Env, "_compiler_data", "the compiler and its task have different ids")
	}
	root := c2.Follow("_ilt", "InlineTree")
	if root.IsNull() {
		checkNull(s.vm, c2, "_ilt", func(slot core.Address) bool {
			at := peekPointer(s.vm, slot)
			return peekPointer(s.vm, at) == c2.Address && peekPointer(s.vm, root.At(at).AddressOf("_method")) == c2.Pointer("_method")
		})
		return
	}
	c2.Through("_ilt", func() {
		if root.Pointer("_method") != c2.Pointer("_method") {
			root.Disagree("_method", c2, "_method", "the root of the inline tree is not the compiled method")
		}
	})

	type step struct {
		node, parent layout.Object
		depth        int
	}
	seen := map[core.Address]bool{}
	for pending := []step{{root, root.At(0), 0}}; len(pending) > 0; {
		at := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if seen[at.node.Address] || len(seen) == maxInlineNodes {
			at.parent.Reject("_subtrees", "the inline tree has no end")
		}
		seen[at.node.Address] = true
		line.Inline = append(line.Inline, s.inlineNode(at.node, at.parent, at.depth))
		at.node.Through("_subtrees", func() {
			for _, child := range slices.Backward(s.vm.GrowablePointers(at.node.AddressOf("_subtrees"))) {
				pending = append(pending, step{at.node.At(child), at.node, at.depth + 1})
			}
		})
	}
}

func (s *snapshot) inlineNode(node, parent layout.Object, depth int) replay.InlineNode {
	if node.Pointer("_caller_tree") != parent.Address {
		node.Reject("_caller_tree", "it is not the node's parent")
	}
	line := replay.InlineNode{BCI: replay.NormalEntry, Late: s.File.Dialect.LateFlag && node.Bool("_late_inline")}
	node.Through("_method", func() { line.Method = s.methodOf(node.Pointer("_method")) })
	if parent.IsNull() {
		return line
	}
	call := node.Follow("_caller_jvms", "JVMState")
	node.Through("_caller_jvms", func() { line.Depth, line.BCI = int(call.Int("_depth")), int(call.Int("_bci")) })
	if call.Pointer("_method") != parent.Pointer("_method") {
		call.Disagree("_method", node, "_caller_jvms", "the call is not in the parent's method")
	}
	if line.Depth != depth {
		call.Reject("_depth", "it holds %d at depth %d of the inline tree", line.Depth, depth)
	}
	if caller := s.vm.MethodOf(s.methodOf(parent.Pointer("_method"))); !caller.CallsAt(line.BCI) {
		call.Reject("_bci", "it holds %d, where the calling method has no call", line.BCI)
	}
	return line
}
