package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/replay/replay/replay/internal/crash"
	"github.com/replay/replay/replay/internal/triage"
)

const crashMark = "at or nearest to the crash"

// A section is a titled list of lines below the verdict.
type section struct {
	Title string
	Lines []string
}

func (p printer) details(v *triage.Verdict, all bool) {
	const shown = 16
	sections := sectionsOf(v)
	if v.Inlining != nil {
		sections = append(sections, section{"Inline tree", treeLines(nil, v.Inlining, "", "")})
	}
	for _, s := range sections {
		p.heading(s.Title)
		for i, line := range s.Lines {
			if i == shown && !all && len(s.Lines) > shown+1 {
				p.line("  ... and %d more; --all lists them", len(s.Lines)-shown)
				break
			}
			p.line("  %s", line)
		}
	}
}

// sectionsOf returns the stacks and the state of the compilers, for text and for HTML.
func sectionsOf(v *triage.Verdict) (sections []section) {
	add := func(title string, lines []string) {
		if len(lines) > 0 {
			sections = append(sections, section{title, lines})
		}
	}
	add("Instructions", disassembly(v.Crash.Instruction))
	p := v.Crash.Process
	if p == nil || len(p.Stack) == 0 {
		add("Stack", folded(v.Crash.NativeStack))
		add("Java frames", folded(v.Crash.JavaStack))
	}
	if p == nil {
		return sections
	}
	add("Stack", folded(p.Stack))
	add("Java frames", linesOf(p.JavaFrames, func(f crash.JavaFrame) string {
		if f.Approximate {
			return fmt.Sprintf("%-11s  %s, approximately", f.Mode, f)
		}
		return fmt.Sprintf("%-11s  %s", f.Mode, f)
	}))
	add("Compiler threads", linesOf(p.Compilers, compilerLine))
	var empty []string
	for _, q := range p.Queues {
		name := strings.ToUpper(q.Compiler)
		if q.Length == 0 {
			empty = append(empty, name+" is empty")
		}
		title := fmt.Sprintf("%s compile queue: %s", name, english.Plural(q.Length, "method", ""))
		add(title, linesOf(q.Tasks, taskLine))
	}
	add("Compile queues", empty)
	return sections
}

// disassembly lists the faulting instruction among its neighbours.
func disassembly(in *crash.Instruction) []string {
	if in == nil {
		return nil
	}
	indent := func(text string) string { return "   " + text }
	return slices.Concat(linesOf(in.Before, indent), []string{"=> " + in.Text}, linesOf(in.After, indent))
}

// folded lists a stack with each recursion once.
func folded(stack []crash.Frame) (lines []string) {
	for _, run := range crash.Fold(stack) {
		lines = append(lines, linesOf(run.Frames, crash.Frame.String)...)
		if run.Times > 1 {
			lines = append(lines, fmt.Sprintf("   (the %s above, %d times in all)",
				strings.TrimPrefix(english.Plural(len(run.Frames), "frame", ""), "1 "), run.Times))
		}
	}
	return lines
}

func linesOf[T any](items []T, line func(T) string) []string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = line(item)
	}
	return lines
}

func taskLine(t crash.Task) string {
	return fmt.Sprintf("%s%s (compile id %d, level %d)", t.Method, entry(t.EntryBCI), t.ID, t.Level)
}

func compilerLine(c crash.CompilerThread) string {
	if c.Task == nil {
		return c.Name + ": idle"
	}
	line := c.Name + ": " + taskLine(*c.Task)
	if c.Started > 0 {
		line += fmt.Sprintf(", since the JVM was %v old", c.Started.Round(time.Millisecond))
	}
	if c.Elapsed >= time.Millisecond {
		line += fmt.Sprintf(", for at least %v", c.Elapsed.Round(time.Millisecond))
	}
	if c.Memory > 0 {
		line += ", using " + humanize.IBytes(c.Memory)
	}
	return line
}

func treeLines(lines []string, call *crash.Call, branch, indent string) []string {
	line := branch + call.Method
	if branch != "" {
		line = fmt.Sprintf("%s@%d %s", branch, call.BCI, call.Method)
	}
	if call.Crashed {
		line += "  <- " + crashMark
	}
	lines = append(lines, line)
	for i, callee := range call.Callees {
		if i < len(call.Callees)-1 {
			lines = treeLines(lines, callee, indent+"|- ", indent+"|  ")
		} else {
			lines = treeLines(lines, callee, indent+"`- ", indent+"   ")
		}
	}
	return lines
}
