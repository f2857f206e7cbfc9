package casefile

import (
	"slices"
	"strings"

	"github.com/replay/replay/replay/internal/crash"
)

// A Stage is how far C2 had come with its inline tree. It is empty if that is not on record.
type Stage string

// The stages, in order.
const (
	Parsing      Stage = "parsing"       // any call may have been still to come
	InliningLate Stage = "inlining-late" // only those that C2 puts off until it has parsed the method
	Inlined      Stage = "inlined"       // the tree was whole
)

// stageOf tells the stage by the stack of a compiler thread.
func stageOf(stack []crash.Frame) Stage {
	within := func(prefixes ...string) bool {
		return slices.ContainsFunc(stack, func(f crash.Frame) bool {
			function := f.Function()
			return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(function, p) })
		})
	}
	switch {
	case within("Compile::inline_", "PhaseVector::"):
		return InliningLate
	case within("Compile::Code_Gen", "Compile::final_graph_reshaping", "PhaseIdealLoop::", "PhaseCCP::",
		"ConnectionGraph::", "PhaseMacroExpand::"):
		return Inlined
	case within("Compile::Optimize", "PhaseRemoveUseless::"):
		return InliningLate
	case within("Parse::", "ParseGenerator::"):
		return Parsing
	}
	return ""
}
