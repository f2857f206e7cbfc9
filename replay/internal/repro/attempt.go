package repro

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/replay/replay/replay/internal/hserr"
)

// An attempt is what a JVM made of a trial.
type attempt struct {
	state    *os.ProcessState
	timedOut bool
	crash    *hserr.Crash

	refusal     string     // why the JVM did not start
	rejected    *Rejection // the first line that it did not load
	compiled    bool       // it began a compilation
	skipped     string     // why the compiler gave up
	cpuFeatures []string
}

// A Rejection is a line of a replay file that the JVM could not load.
type Rejection struct {
	Line   int    `json:"line,omitempty"` // 0 if the JVM did not say
	Text   string `json:"text,omitempty"` // the start of that line
	Reason string `json:"reason"`
}

// readOutput reads what a JVM printed. If tolerant is set, the case expects the tags of some class to
// differ: a JVM appends constants to a class in an order that changes from run to run.
func readOutput(output string, replayText []byte, tolerant bool) *attempt {
	var (
		a         attempt
		exception string
		said      []string // the last lines, as the reason for a refusal comes before the refusal
	)
	lines := bytes.Split(replayText, []byte("\n"))
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		_, cpu, isCPU := strings.Cut(line, "] CPU:")
		_, skipped, isSkipped := strings.Cut(line, "COMPILE SKIPPED: ")
		switch {
		case isCPU:
			a.cpuFeatures = CPUFeatures(cpu)
		case isSkipped:
			a.skipped = skipped
		case strings.HasPrefix(line, "Error while parsing line "):
			rejection, expected := readRejection(line, lines)
			if !expected && (!tolerant || !strings.HasPrefix(rejection.Reason, "tag mismatch")) {
				a.rejected = cmp.Or(a.rejected, rejection)
			}
		case strings.HasPrefix(line, "java.lang.") && strings.Contains(line, "Error"):
			exception = cmp.Or(exception, line)
		case strings.HasPrefix(line, "Error: Could not create the Java"):
			a.refusal = cmp.Or(a.refusal, strings.Join(said, " "), line)
		case strings.HasPrefix(line, "Error occurred during initialization"):
			_, reason, _ := strings.Cut(output, line)
			a.refusal = line + ": " + excerpt(strings.Join(strings.Fields(reason), " "))
		case isCompilation(line):
			a.compiled = true
		case line != "" && line[0] != '[':
			said = append(said[max(0, len(said)-1):], line)
		}
	}
	if exception != "" { // it says more than the parser does
		a.rejected = cmp.Or(a.rejected, &Rejection{})
		a.rejected.Reason = exception
	}
	return &a
}

// isCompilation recognises -XX:+PrintCompilation's "87  3  b  4  A::m (5 bytes)". While it replays, a JVM compiles nothing else.
func isCompilation(line string) bool {
	return strings.HasSuffix(line, " bytes)") && line[0] >= '0' && line[0] <= '9' && strings.Contains(line, "::")
}

// readRejection reads "Error while parsing line 7 at position 30: reason".
func readRejection(message string, lines [][]byte) (_ *Rejection, expected bool) {
	var r Rejection
	_, _ = fmt.Sscanf(message, "Error while parsing line %d", &r.Line) // else it stays unknown
	_, r.Reason, _ = strings.Cut(message, ": ")
	if r.Line < 1 || r.Line > len(lines) {
		return &r, false
	}
	text := string(bytes.TrimSpace(lines[r.Line-1]))
	r.Text = excerpt(text)
	return &r, isLink(text)
}

func excerpt(text string) string {
	const limit = 200
	if len(text) > limit {
		return text[:limit] + "..."
	}
	return text
}

// died reports a death by a signal that left no report, as after a compiler's stack overflow.
func (a *attempt) died() bool { return a.crash == nil && !a.timedOut && !a.state.Exited() }

// finished reports whether the JVM loaded the whole file, took up the compilation and lived.
func (a *attempt) finished() bool { return a.state.Success() && a.rejected == nil && a.compiled }
