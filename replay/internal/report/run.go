package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/replay/replay/replay/internal/engine"
	"github.com/replay/replay/replay/internal/plain"
	"github.com/replay/replay/replay/internal/reduce"
)

// Run puts the outcome on a line of its own, and under it what led to it. The notes are not included.
func Run(r *engine.Result) string {
	var text strings.Builder
	row := func(label, value string) {
		if value != "" {
			fmt.Fprintf(&text, "  %-9s %s\n", label, value)
		}
	}
	fmt.Fprintln(&text, r.Outcome)
	row("crash", r.Signature)
	row("message", r.Message)
	row("frame", r.Frame)
	if r.Rejection != nil {
		if r.Line > 0 {
			row(fmt.Sprint("line ", r.Line), r.Text)
		}
		row("reason", r.Reason)
	}
	row("tree", treeCheck(r.TreeCheck))
	row("parts at", r.DivergedAt)
	row("because", r.DivergedBecause)
	if r.Original != nil && r.Outcome != engine.SameCrash {
		row("original", r.Original.Signature)
	}
	row("engine", engines(r))
	row("jvm", r.Java.Version+" ("+r.Java.Path+")")
	return text.String()
}

func treeCheck(t engine.TreeCheck) string {
	switch {
	case t.Inlined == nil:
		return ""
	case t.OriginalInlined == nil:
		return fmt.Sprintf("inlined %d, not compared with the original", *t.Inlined)
	case *t.Inlined > t.Shared:
		return fmt.Sprintf("inlined %d of %d calls, and %d more", t.Shared, *t.OriginalInlined, *t.Inlined-t.Shared)
	}
	return fmt.Sprintf("inlined %d of %d calls", t.Shared, *t.OriginalInlined)
}

// engines names the engine, and says what HotSpot's own replay did, since a JDK maintainer will try that first.
func engines(r *engine.Result) string {
	const hotspot = "hotspot"
	if r.Engine == hotspot && r.Outcome == engine.SameCrash {
		return hotspot + "; HotSpot's own replay repeats the crash"
	}
	text := r.Engine
	for _, other := range r.Alternatives {
		switch {
		case other.Engine != hotspot:
			text += fmt.Sprintf("; the %s gave %s", other.Engine, cmp.Or(other.Outcome, "no answer"))
		case other.Outcome == "":
			text += "; HotSpot's own replay cannot run the case on this JVM"
		case r.Original != nil || r.Outcome == engine.SameCrash:
			text += fmt.Sprintf("; HotSpot's own replay does not repeat the crash (%s)", other.Outcome)
		default:
			text += fmt.Sprintf("; HotSpot's own replay gave %s", other.Outcome)
		}
	}
	return text
}

// Reduction describes a reduction that was written to dir, and ends with the command that replays it.
func Reduction(r *reduce.Reduction, dir string, next []string) string {
	var text strings.Builder
	list := func(title string, options []string) {
		if len(options) > 0 {
			fmt.Fprintf(&text, "\n%s\n", title)
		}
		for _, option := range options {
			fmt.Fprintf(&text, "  %s\n", plain.Shell(option))
		}
	}
	fmt.Fprintf(&text, "Wrote %s, which keeps the crash: %s\n", dir, r.Before.Signature)
	fmt.Fprintf(&text, "  %-16s %s\n", "engine", engines(r.Before))
	for _, size := range r.Sizes {
		if size.Before > 0 {
			fmt.Fprintf(&text, "  %-16s %5d -> %d\n", size.Kind, size.Before, size.After)
		}
	}
	if r.Minimal {
		fmt.Fprintf(&text, "None of what is left can be removed alone (%d replays).\n", r.Replays)
		list("The crash needs:", r.Options)
	} else {
		fmt.Fprintf(&text, "Interrupted after %d replays: this is the best case so far. Reduce it to go on.\n",
			r.Replays)
	}
	list("To keep running, use these together. They leave the method to C1, at little cost:", r.WithoutC2)
	list("Each of these stopped the crash, in the whole case too:", r.Workarounds[min(len(r.WithoutC2), 1):])
	list("Each of these stopped it in the reduced case only:", r.ReducedOnly)
	if r.Minimal && !r.Whole {
		text.WriteString("\nInterrupted before every switch was tried.\n")
	}
	text.WriteString("\nNext:")
	for _, word := range next {
		text.WriteString(" " + plain.Shell(word))
	}
	return text.String() + "\n"
}
