package repro

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/replay/replay/replay/internal/hserr"
)

// An Outcome is how a replay ended.
type Outcome string

// The outcomes.
const (
	SameCrash  Outcome = "same-crash"
	OtherCrash Outcome = "other-crash"
	Compiled   Outcome = "compiled"
	NotLoaded  Outcome = "not-loaded"
	TimedOut   Outcome = "timeout"
)

// DefaultTimeout leaves a debug JVM time for a large compilation.
const DefaultTimeout = 2 * time.Minute

// ErrNoCompilation means that a case has nothing for a JVM.
var ErrNoCompilation = errors.New("the case holds no HotSpot compilation, so there is nothing to replay")

// A Runner replays cases.
type Runner struct {
	Java      *Java
	Timeout   time.Duration     // of one replay
	TrustCode bool              // keep the names that make the JVM run the application's code
	Options   []string          // the user's own options for the JVM, which are not vetted
	Echo      func(line string) // if set, it gets the JVM's output
}

// A Result is what one replay showed.
type Result struct {
	Outcome   Outcome `json:"outcome"`
	Frame     string  `json:"frame,omitempty"`
	Signature string  `json:"signature,omitempty"`
	Message   string  `json:"message,omitempty"` // of a failed assertion or guarantee
	*Rejection
	Original *Crash   `json:"original,omitempty"`
	Java     Java     `json:"jvm"`
	Notes    []string `json:"notes,omitempty"`
}

// Run vets a case and replays it.
func (r Runner) Run(ctx context.Context, c *Case) (*Result, error) {
	result, _, _, err := r.run(ctx, c)
	return result, err
}

func (r Runner) run(ctx context.Context, c *Case) (*Result, trial, *attempt, error) {
	t, notes, err := r.vet(c)
	if err != nil {
		return nil, t, nil, err
	}
	a, err := r.Java.try(ctx, t, r.Timeout, r.Echo)
	if err != nil {
		return nil, t, nil, err
	}
	if a.refusal != "" && a.crash == nil {
		return nil, t, nil, fmt.Errorf("%s did not start: %s\nCheck the options after -- and in %s, or choose the JVM with --java-home",
			r.Java.Path, a.refusal, ArgsFile)
	}
	result := &Result{Original: c.Crash, Java: *r.Java, Notes: notes}
	result.Java.CPUFeatures = a.cpuFeatures
	r.judge(result, c, a)
	if c.JVM != nil {
		result.Notes = append(result.Notes, differences(*c.JVM, result.Java.JVM)...)
	}
	switch {
	case result.Rejection == nil || strings.HasPrefix(result.Reason, "java.lang."):
	case strings.Contains(result.Reason, "wrong class files"):
		result.note("A class differs from the one that the compiler saw, as the JDK's own do between builds. To go on all the same, add -- %s.", ignoreErrors)
	default:
		result.note("`replay check` lists all that is wrong with a replay file, and its --fix repairs what it can.")
	}
	if result.Outcome != SameCrash {
		result.Notes = append(result.Notes, c.doubts()...)
	}
	return result, t, a, nil
}

func (r Runner) judge(result *Result, c *Case, a *attempt) {
	switch {
	case a.crash != nil && a.rejected != nil && a.crash.Thread.Compiler() == "": // it read on past the error
		result.Outcome, result.Rejection = NotLoaded, a.rejected
	case a.crash != nil:
		r.judgeCrash(result, c, a.crash)
	case a.timedOut:
		result.Outcome = TimedOut
		result.note("The JVM was stopped after %v; --timeout gives it longer.", r.Timeout)
	case a.died():
		result.Outcome, result.Signature = OtherCrash, a.state.String()
		result.note("The JVM died without a report, as it does when a compiler thread overflows its stack or the system kills it.")
	case a.finished():
		result.Outcome = Compiled
		if a.skipped != "" {
			result.note("The compiler gave up on the method: %s.", a.skipped)
		}
	case a.state.Success() && a.compiled && slices.Contains(r.Options, ignoreErrors):
		result.Outcome = Compiled
		result.note("The JVM passed over lines that it could not load, so it may have compiled differently. The first: %s", a.rejected.Reason)
	case a.state.Success():
		result.Outcome, result.Rejection = NotLoaded, cmp.Or(a.rejected, &Rejection{
			Reason: "the JVM compiled nothing: the file has no compile line, or an option excludes the method",
		})
	default:
		result.Outcome, result.Rejection = NotLoaded, cmp.Or(a.rejected, &Rejection{
			Reason: fmt.Sprintf("the JVM ended with %v; --verbose shows its output", a.state),
		})
	}
}

func (r Runner) judgeCrash(result *Result, c *Case, crash *hserr.Crash) {
	result.Outcome, result.Frame, result.Signature = OtherCrash, crash.Culprit().Text, crash.Signature()
	if crash.Failure != nil {
		result.Message = crash.Failure.Message
	}
	inCompiler := crash.Thread.Compiler() != ""
	switch {
	case c.Crash != nil && crash.Matches(c.Crash.Signature, c.Crash.Site):
		result.Outcome = SameCrash
	case crash.Exhaustion != nil:
		result.note("The JVM ran out of memory here; that says nothing of the original crash.")
	case !inCompiler:
		result.note("The JVM crashed outside its compiler, perhaps while it loaded the file; `replay check` may tell why.")
	case c.Crash == nil && c.JVM == nil: // a bare file, which a JVM writes as it crashes
		result.Outcome = SameCrash
		result.note("The compilation crashes again. No hs_err file lay beside the replay file, so the frames were not compared.")
	case r.Java.Debug && crash.Failure != nil:
		result.note("This is a lead: a debug JVM checks the compiler's work as it goes, so an assertion often fails " +
			"before the original fault, and nearer to its cause. Report both.")
	}
}

func (r *Result) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// doubts lists what in the case itself may have kept it from reproducing.
func (m Manifest) doubts() (notes []string) {
	switch {
	case m.Approximate:
		notes = append(notes, "The case is approximate: its profiles are those at the time of the dump. It repeats a compilation "+
			"so that you can read the code (add -- -XX:+PrintAssembly), and never runs that code.")
	case m.Crash == nil && m.JVM != nil:
		notes = append(notes, "The dump recorded no crash in this compilation.")
	case m.JVM == nil:
		notes = append(notes, "A bare replay file holds no classes and no options: give the application's class path and its -XX options after --.")
	}
	if m.Crash == nil || m.Approximate {
		return notes
	}
	if m.MaskedStrings > 0 {
		notes = append(notes, fmt.Sprintf("The case masks static strings (%d). If the crash depends on one, extract again with --keep-strings.", m.MaskedStrings))
	}
	if m.UntrustedCode > 0 {
		notes = append(notes, fmt.Sprintf("The case leaves out classes (%d) that only the application's own code can make. "+
			"If you trust it, extract and run again with --trust-code.", m.UntrustedCode))
	}
	for _, missing := range m.Missing {
		notes = append(notes, "Missing from the dump: "+missing)
	}
	return notes
}
