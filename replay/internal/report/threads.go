package report

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/replay/replay/replay/internal/plain"
	"github.com/replay/replay/replay/internal/threads"
)

// Collecting is the warning for [threads.Dump.Collecting].
const Collecting = "the collector was at work, so an object may have been on the move: " +
	"the frames are right, but the names, states and locks may not be"

// Stops says how long a running process was stopped.
func Stops(pid int, stops []time.Duration) string {
	var total time.Duration
	for _, stop := range stops {
		total += stop
	}
	return fmt.Sprintf("stopped process %d %s, for at most %.1f ms and %.1f ms in all", pid,
		english.Plural(len(stops), "time", ""), slices.Max(stops).Seconds()*1000, total.Seconds()*1000)
}

// Threads writes a dump in the format of jstack.
func Threads(w io.Writer, dump *threads.Dump) error {
	p := printer{bufio.NewWriter(w)}
	if !dump.Taken.IsZero() {
		p.line("%s", dump.Taken.Format(time.DateTime))
	}
	p.line("Full thread dump %s:", dump.VM)
	for _, t := range dump.Threads {
		p.line("")
		p.thread(t, dump.Major)
	}
	p.line("")
	return p.Flush()
}

func (p printer) thread(t *threads.Thread, major int) {
	p.line("%s", threadHeading(t, major))
	if t.State != "" {
		p.line("   java.lang.Thread.State: %s", t.State)
	}
	if t.Carries != 0 {
		p.line("   Carrying virtual thread #%d", t.Carries)
	}
	if t.CarriedBy != 0 {
		p.line("   Mounted on carrier thread #%d", t.CarriedBy)
	}
	if t.Compiling != "" {
		p.line("   Compiling: %s", t.Compiling)
	}
	if t.Crashed {
		p.line("   This thread crashed")
	}
	indented := func(text string) { _, _ = p.WriteString("\t" + plain.Text(text) + "\n") }
	for _, f := range t.Frames {
		indented("at " + f.Class + "." + f.Method + "(" + frameSource(f) + ")")
		for _, l := range f.Locks {
			indented(lockLine(l))
		}
	}
	for _, gap := range t.Missing {
		p.line("   Not read: %s", gap)
	}
}

func threadHeading(t *threads.Thread, major int) string {
	const decimalSince = 19
	words := []string{`"` + t.Name + `"`}
	if t.ID != 0 {
		words = append(words, "#"+strconv.FormatInt(t.ID, 10))
	}
	nid := fmt.Sprintf("%#x", t.NativeID)
	if major >= decimalSince {
		nid = strconv.Itoa(t.NativeID)
		words = append(words, "["+nid+"]")
	}
	if t.CarriedBy != 0 {
		words = append(words, "virtual")
	}
	if t.Daemon {
		words = append(words, "daemon")
	}
	return fmt.Sprintf("%s prio=%d tid=%v nid=%s %s", strings.Join(words, " "), t.Priority, t.Address, nid, activity(t))
}

func activity(t *threads.Thread) string {
	switch {
	case t.State == threads.Blocked:
		return "waiting for monitor entry"
	case t.Carries == 0 && (t.State == threads.Waiting || t.State == threads.TimedWaiting):
		return "in Object.wait()"
	case t.Idle:
		return "waiting on condition"
	}
	return "runnable"
}

func frameSource(f threads.Frame) string {
	source := f.File
	switch {
	case f.Native:
		source = "Native Method"
	case f.File == "":
		source = "Unknown Source"
	case f.Line > 0:
		source += ":" + strconv.Itoa(f.Line)
	}
	if f.Module != "" {
		return f.Module + "/" + source
	}
	return source
}

func lockLine(l threads.Lock) string {
	relation, class := string(l.Relation), l.Class
	if l.Relation == threads.ParkedFor {
		relation += " " // jstack has two spaces here, and viewers expect them
	}
	if l.Mirrors != "" {
		class += " for " + l.Mirrors
	}
	return fmt.Sprintf("- %s <%v> (a %s)", relation, l.Address, class)
}
