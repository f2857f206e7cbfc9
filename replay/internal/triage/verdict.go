// Package triage says why a JVM died and what to do about it, from whatever is at hand:
// cores, hs_err files, replay files and cases.
//
// A core is first brought into the form of an hs_err file, a [crash.Crash], so that one set of
// rules judges both.
package triage

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/replay/replay/replay/internal/crash"
	"github.com/replay/replay/replay/internal/profile"
)

// A Cause is the kind of a JVM's death.
type Cause string

// The causes.
const (
	CompilerCrash      Cause = "compiler-crash"
	CompiledCodeCrash  Cause = "compiled-code-crash"
	OutOfMemory        Cause = "out-of-memory"
	NativeLibraryCrash Cause = "native-library-crash"
	VMCrash            Cause = "vm-crash"
	NoCrash            Cause = "no-crash"
	Unknown            Cause = "unknown"
)

// A Kind is a kind of input.
type Kind string

// The kinds of input.
const (
	Core    Kind = "core"
	Log     Kind = "hs_err"
	Console Kind = "console" // what a JVM printed as it died
	Replay  Kind = "replay"
	Case    Kind = "case"
)

// A Verdict is the account of one JVM's death. It holds no environment, no arguments and, but for
// the names of threads, nothing from the Java heap.
type Verdict struct {
	Cause    Cause
	Headline string   // the cause in a sentence
	Evidence []string // why, a sentence each
	Crash    *crash.Crash

	Frame    crash.Frame // where it happened
	Library  string      // the native library to blame
	Compiler string      // c1, c2 or jvmci
	Method   string      // being compiled or, for a crash in compiled code, being run

	Signature string
	site      string

	misusedUnsafe bool // the VM only did as the program told it

	Files    map[Kind]string   // the inputs that tell of this death
	Inlining *Call             // what Method inlined; nil if that is not known
	Profiles []*profile.Method // of Method and what it inlined, if they were asked for
	Process  *Process          // nil without a core
}

// A Call is a node of an inline tree.
type Call struct {
	Method  string  `json:"method"`
	BCI     int     `json:"bci"`               // in the caller; -1 at the root
	Crashed bool    `json:"crashed,omitempty"` // the position recorded for the faulting pc, or nearest to it
	Callees []*Call `json:"callees,omitempty"`
}

// Process is what only a core tells.
type Process struct {
	Stack      []crash.Frame    // of the crashing thread, native and Java, innermost first
	JavaFrames []JavaFrame      // of the crashing thread, innermost first
	Compilers  []CompilerThread // busy or idle
	Queues     []Queue
	BlamedPC   uint64   // in the compiled method that is to blame, if one is
	Missing    []string // what the core lacked, a sentence each
}

// A JavaFrame is one activation of a Java method.
type JavaFrame struct {
	Method      string `json:"method"`
	Mode        string `json:"mode"` // interpreted, compiled, inlined or native
	BCI         int    `json:"bci"`  // -1 if unknown
	File        string `json:"file,omitempty"`
	Line        int    `json:"line,omitempty"`
	Approximate bool   `json:"approximate,omitempty"` // the nearest position that the compiler recorded
}

// A CompilerThread is one of the JIT's threads.
type CompilerThread struct {
	Name    string
	Task    *crash.Task   // nil if idle
	Started time.Duration // the VM's age when it took up Task; 0 if that is not recorded
	Elapsed time.Duration // on Task, at least
	Memory  uint64        // bytes in the compilation's arenas; 0 if unknown
}

// A Queue holds the compilations that wait for one compiler.
type Queue struct {
	Compiler string
	Length   int
	Tasks    []crash.Task // the first of them
}

// Whole reports whether the verdict is decided and rests on all that it needed.
func (v *Verdict) Whole() bool {
	return v.Cause != Unknown && (v.Process == nil || len(v.Process.Missing) == 0)
}

// PC returns the address at which a signal struck, or "".
func (v *Verdict) PC() string {
	if v.Crash.PC == 0 {
		return ""
	}
	return v.Crash.PC.String()
}

// String returns the method and the position: "a.B::m (B.java:12, bci 4)".
func (f JavaFrame) String() string {
	var place []string
	if f.Line > 0 {
		place = append(place, fmt.Sprintf("%s:%d", cmp.Or(f.File, "line"), f.Line))
	}
	if f.BCI >= 0 {
		place = append(place, fmt.Sprintf("bci %d", f.BCI))
	}
	if place == nil {
		return f.Method
	}
	return f.Method + " (" + strings.Join(place, ", ") + ")"
}
