// Package engine repeats a case's compilation on an installed JVM, and judges what came of it.
//
// There is more than one way to make a JVM repeat a compilation, and each is an [Engine]. An engine
// only prepares files and arguments, and reads what it made the JVM print. All else is done here
// for every engine alike: vetting the options, launching, time limits, crash reports and judging.
package engine

import (
	"slices"
	"strings"

	"github.com/replay/replay/replay/internal/casefile"
	"github.com/replay/replay/replay/internal/snapshot"
)

// An Engine is one way to make a JVM repeat a compilation. It may be used by several goroutines at once.
type Engine interface {
	// Name is what --engine calls it.
	Name() string
	// Supports returns why the engine cannot be used with the case on the JVM at all, or nil.
	Supports(java *Java, c *casefile.Case) error
	// Prepare says how to start the JVM. It changes nothing in the trial, and touches no file.
	// If the case cannot fit this JVM, the setup holds only a rejection, and no JVM is started.
	Prepare(trial Trial) (*Setup, error)
}

// A Restorer is an engine that goes by a snapshot.
type Restorer interface {
	// Snapshot returns the one that it makes of a case, for a JVM.
	Snapshot(c *casefile.Case, java *Java) (*snapshot.Snapshot, error)
}

// A Trial is one case to be replayed on one JVM.
type Trial struct {
	// Case may be a stranger's. Its options have been vetted, and are known to Java. Keeping
	// the rest of it from running code is the engine's duty.
	Case      *casefile.Case
	Java      *Java
	User      UserOptions // the launcher adds them
	Execute   *Execution  // nil unless the user lets the application's code run
	TrustCode bool        // the application's bootstrap methods may run
}

// Setting returns the value that the JVM will have for a flag that is no switch, and whether an option gives it.
func (t Trial) Setting(flag string) (value string, given bool) {
	for _, option := range slices.Backward(slices.Concat(t.Case.Options, t.User.Options)) {
		if value, ok := strings.CutPrefix(option, "-XX:"+flag+"="); ok {
			return value, true
		}
	}
	return t.Java.Flags[flag].Value, false
}

// A Setup is a folder's content, and the arguments that start a JVM in it. All its paths are
// relative to that folder, and use forward slashes.
type Setup struct {
	Rejection *Rejection // if set, nothing else is

	Files     map[string][]byte
	Options   []string // for the JVM, with those of the case among them; diagnostic and experimental ones are unlocked
	ClassPath []string // the user's own entries come before these
	Main      []string // the main class and its arguments, if there is one
	Notes     []string // what the user should know, such as what was left out; a sentence each
	Doubts    []string // more such, for when the crash does not recur

	// Read picks what concerns the engine out of all that the JVM printed, which may end in a crash.
	Read func(output string) Reading
}

// A Reading is what an engine learns from a JVM's output.
type Reading struct {
	Rejection *Rejection // why the case did not load, or nil
	Started   bool       // the JVM came as far as the case's compilation: a crash before that is not the case's
	Finished  bool       // nothing says that it stopped short of the end
	Code      []byte     // the instructions that the compiler made, if the engine can tell
	Called               // for an Execution
	Partial   string     // what of the case this JVM could not be given, as a clause; empty if it had all
	Notes     []string   // a sentence each
}

// A Rejection says why a JVM could not load a case.
type Rejection struct {
	Line   int    `json:"line,omitempty"` // of the replay file; 0 if the fault is in no known line
	Text   string `json:"text,omitempty"` // the start of that line
	Reason string `json:"reason"`
	Advice string `json:"-"` // a sentence that says what to try
}

// Excerpt cuts a line of a case, or of a JVM's output, to a length that suits a message.
func Excerpt(text string) string {
	const limit = 200
	if len(text) > limit {
		return text[:limit] + "..."
	}
	return text
}
