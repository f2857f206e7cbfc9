package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/replay/replay/replay/internal/casefile"
)

// An Outcome is how a replay ended.
type Outcome string

// The outcomes.
const (
	SameCrash  Outcome = "same-crash"
	OtherCrash Outcome = "other-crash"
	Compiled   Outcome = "compiled"
	Diverged   Outcome = "diverged"
	BailedOut  Outcome = "bailed-out"
	NotLoaded  Outcome = "not-loaded"
	TimedOut   Outcome = "timeout"
	Ran        Outcome = "ran"
)

// A Result is what one replay showed.
type Result struct {
	Outcome    Outcome `json:"outcome"`
	Engine     string  `json:"engine"`
	Frame      string  `json:"frame,omitempty"`
	Signature  string  `json:"signature,omitempty"`
	Message    string  `json:"message,omitempty"` // of a failed assertion or guarantee
	*Rejection         // for BailedOut, it holds the compiler's reason
	TreeCheck
	CodeCheck
	// Interpreter says how the calls that crashed went without a compiler: ran, crashed or did not finish.
	Interpreter string `json:"interpreter,omitempty"`
	JITToBlame  *bool  `json:"jit_to_blame,omitempty"` // nil if that does not tell
	Answer
	Alternatives []Alternative   `json:"other_engines,omitempty"`
	Original     *casefile.Crash `json:"original,omitempty"`
	Java         Java            `json:"jvm"`
	Notes        []string        `json:"notes,omitempty"`

	Used    Engine   `json:"-"`
	Attempt *Attempt `json:"-"` // what was judged

	inCompilation bool // the crash was the compiler's, in the compilation that was asked for
}

func (r *Result) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func (r Runner) judge(c *casefile.Case, a *Attempt) *Result {
	result := &Result{
		Engine: r.Engine.Name(), Used: r.Engine, Original: c.Crash, Java: *r.Java, Notes: slices.Clone(a.Notes),
		Attempt: a,
	}
	result.Java.CPUFeatures = a.cpuFeatures
	original := originalOf(c)
	if first := r.reference; original.tree == nil && first != nil && first.Outcome == SameCrash {
		original = replayed(first.Attempt)
	}
	result.TreeCheck = original.check(a.Tree, !a.Survived() || a.Bailout != "")
	result.CodeCheck = checkCode(c, r.Java, a.Code)
	switch {
	case a.Calls > 0:
		result.judgeCall(c, a)
	case a.Crash != nil && a.Rejection != nil && a.Crash.Thread.Compiler() == "": // it read on past the error
		result.Outcome, result.Rejection = NotLoaded, a.Rejection
	case a.Crash != nil:
		result.judgeCrash(c, a)
	case a.TimedOut:
		result.Outcome = TimedOut
		result.note("The JVM was stopped after %v; --timeout gives it longer.", r.Timeout)
		if a.Started {
			result.note("The compiler was still at work. If it hangs, `replay reduce` finds the options that end that.")
		}
	case a.Died():
		result.judgeDeath(c, a)
	case !a.Survived() || !a.Finished || a.Tree == nil:
		result.Outcome, result.Rejection = NotLoaded, a.whyNotLoaded()
	case a.Bailout != "":
		result.Outcome, result.Rejection = BailedOut, &Rejection{Reason: a.Bailout}
	case result.DivergedAt != "":
		result.Outcome = Diverged
		result.note("This was another compilation than the original, so it says nothing about the bug.")
	default:
		result.Outcome = Compiled
		if original.tree == nil {
			result.note("The inline tree was not compared, since %s.", original.absent)
		}
	}
	result.Notes = append(result.Notes, lostNote(c)...)
	if c.JVM != nil && r.reference == nil { // a survey's later JVMs are meant to differ
		result.Notes = append(result.Notes, differences(*c.JVM, result.Java.JVM)...)
	}
	if result.Rejection != nil && result.Advice != "" {
		result.Notes = append(result.Notes, result.Advice)
	}
	if result.Outcome == SameCrash || r.reference != nil && r.reference.Outcome == SameCrash {
		return result // so the case has all that the crash needs
	}
	result.addDoubts(c.Manifest)
	result.Notes = append(result.Notes, a.doubts...)
	ended := result.Outcome == Compiled || result.Outcome == Diverged
	if main := c.MainCompilation(); ended && c.Crash != nil && !c.Approximate && main.Snapshot == nil && !main.Edited {
		result.note("The case has no %s, so any object that the compiler took for a constant was blank.",
			casefile.SnapshotFile)
	}
	return result
}

func lostNote(c *casefile.Case) []string {
	if c.Lost == nil {
		return nil
	}
	lost := strings.Join(c.Lost, " and ")
	return []string{"The case has lost " + lost + ". Copy the whole folder, or extract it again."}
}

func (a *Attempt) whyNotLoaded() *Rejection {
	switch {
	case a.Rejection != nil:
		return a.Rejection
	case a.Survived():
		return &Rejection{
			Reason: "the JVM compiled nothing: the file has no compile line, or an option excludes the method",
		}
	}
	return &Rejection{Reason: "the JVM ended with " + a.Ending.Failure + "; --verbose shows its output"}
}

// addDoubts notes what in the case itself may have kept it from reproducing.
func (r *Result) addDoubts(m casefile.Manifest) {
	switch {
	case m.Approximate && (m.Crash == nil || r.Attempt.Calls > 0):
		r.note("The case is approximate: its profiles are those at the time of the dump.")
	case m.Approximate:
		r.note("The crash was in the compiled code, which this replay made again and did not run. " +
			"`replay extract --keep-data` and `replay run --execute` run it.")
	case m.Crash == nil && m.JVM != nil:
		r.note("The dump recorded no crash in this compilation.")
	case m.JVM == nil:
		r.note("No log gave the options of the JVM that wrote this replay file; its -XX options can follow --.")
	}
	if m.Crash == nil || m.Approximate {
		return
	}
	if m.MaskedStrings > 0 {
		r.note("The case masks static strings (%d). If the crash depends on one, extract again with --keep-strings.",
			m.MaskedStrings)
	}
	for _, missing := range m.Missing {
		r.note("Missing from the dump: %s", missing)
	}
}
