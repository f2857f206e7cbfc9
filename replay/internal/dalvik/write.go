package dalvik

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/replay/replay/core"
)

// The rules above and below a description.
const (
	topRule    = "===========================================\n"
	bottomRule = "-------------------------------------------\n"
)

// A Style says how to write traces. The zero Style is the VM's own text.
type Style struct {
	Captions bool // a line before each, with what the JIT knows about it
	Verbose  bool // the names that META entries lead to
}

// Missing returns what is wrong with a trace, or lacking from it, when written in a style.
func (t *Trace) Missing(style Style) []error {
	if style.Verbose {
		return slices.Concat(t.Problems, t.Unresolved)
	}
	return t.Problems
}

// Write writes every trace, and returns all the problems that it met.
func (j *JIT) Write(w io.Writer, style Style) (problems []error, err error) {
	return j.Each(style, func(t *Trace) error { return t.Write(w, style) })
}

// Each visits every trace until visit fails, and returns all the problems that matter in a style.
func (j *JIT) Each(style Style, visit func(*Trace) error) (problems []error, err error) {
	problems = slices.Clone(j.Problems)
	for t := range j.Traces() {
		if err := visit(&t); err != nil {
			return problems, err
		}
		for _, problem := range t.Missing(style) {
			problems = append(problems, fmt.Errorf("%s: %w", t.label(), problem))
		}
	}
	return problems, nil
}

func (t *Trace) label() string {
	if t.Address == 0 && t.Code != 0 {
		return "the trace compiled at " + t.Code.String()
	}
	return "the description at " + t.Address.String()
}

// Summary says what was found, in a few lines.
func (j *JIT) Summary() string {
	counts := map[Origin]int{}
	crash := "in none of the compiled traces that can be read"
	for _, t := range j.traces {
		counts[t.Origin]++
		if t.Crashed {
			t = j.build.complete(t)
			crash = fmt.Sprintf("in the trace of %v at offset %s, described at %v",
				t.Method, cHex(t.Start()), t.Address)
		}
	}
	text := fmt.Sprintf("Dalvik %v: %s (%d queued, %d last dequeued, %d compiled)",
		j.Version, english.Plural(j.Len(), "trace", ""), counts[Queued], counts[LastDequeued], counts[Compiled])
	if j.Version.Assumed {
		text += "\nNote: " + j.Version.Caveat()
	}
	if j.Freed != 0 {
		text += fmt.Sprintf("\nThe description dequeued last, at %v, has been freed", j.Freed)
	}
	if j.CrashPC != 0 {
		text += fmt.Sprintf("\nThe crashing pc, %v, is %s", j.CrashPC, crash)
	}
	return text
}

// Write writes one trace.
func (t *Trace) Write(w io.Writer, style Style) error {
	var text []byte
	if t.Origin != "" && (style.Captions || style.Verbose) {
		text = fmt.Appendf(text, "# %s\n", t.caption())
	}
	text = fmt.Appendf(text, "%sTrace dump %s, Method %s off %s\n",
		topRule, cHex(t.Address), orUnknown(t.Method.Name), cHex(t.Start()))
	for i, record := range t.Records {
		text = record.append(text, i, style.Verbose)
	}
	for _, problem := range t.Missing(style) {
		text = fmt.Appendf(text, "# incomplete: %v\n", problem)
	}
	_, err := w.Write(append(text, bottomRule...))
	return err
}

func (t *Trace) caption() string {
	parts := []string{string(t.Origin)}
	switch t.Origin {
	case LastDequeued:
		parts = []string{"last dequeued", "possibly freed"}
	case Compiled:
		parts = []string{"compiled at " + t.Code.String()}
	case Queued:
	}
	if t.Count != nil {
		parts = append(parts, fmt.Sprint("execution count ", *t.Count))
	}
	if t.Crashed {
		parts = append(parts, "HOLDS THE CRASHING PC")
	}
	return t.Method.String() + ": " + strings.Join(parts, ", ")
}

func (r Record) append(text []byte, index int, verbose bool) []byte {
	if r.Meta != nil {
		text = fmt.Appendf(text, "Frag[%d]- META info: 0x%08x", index, uint64(r.Meta.Value))
		if meaning := r.Meta.meaning(); verbose && meaning != "" {
			text = fmt.Appendf(text, " (%s)", meaning)
		}
		return append(text, '\n')
	}
	end := 0
	if r.Run.End {
		end = 1
	}
	text = fmt.Appendf(text, "Frag[%d]- Insts: %d, start: %s, hint: %s, end: %d\n",
		index, r.Run.Length, cHex(r.Run.Start), cHex(r.Run.Hint), end)
	for _, i := range r.Run.Instructions {
		text = fmt.Appendf(text, "    0x%04x - %s %s\n", i.Offset, i.Opcode, cHex(i.Address))
	}
	return text
}

func (m *Meta) meaning() string {
	switch {
	case m.Role == "":
		return ""
	case m.Role == ReceiverLoader && m.Value == 0:
		return "boot class loader, or no receiver"
	case m.Role == ReceiverLoader:
		return "receiver's class loader"
	case m.Role == Callee && m.Value == 0:
		return "no callee"
	case m.Role == Callee:
		return "callee " + m.Callee.String()
	case m.Value == 0:
		return "no receiver"
	default:
		return strings.TrimSuffix(fmt.Sprintf("receiver %v, %s", m.Class, string(m.Class)), ", ")
	}
}

// cHex is C's %#x, which unlike Go's leaves zero without a prefix.
func cHex[T int | core.Address](n T) string {
	if n == 0 {
		return "0"
	}
	return fmt.Sprintf("%#x", uint64(n))
}
