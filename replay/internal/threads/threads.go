// Package threads is a thread dump as a plain value. Package hotspot/stacks reads one from a JVM.
package threads

import (
	"fmt"
	"time"
)

// A Dump is the Java threads of a JVM at one instant.
type Dump struct {
	Taken   time.Time // zero for a core, which has no clock
	VM      string    // such as OpenJDK 64-Bit Server VM (21.0.10+7)
	Major   int       // the JDK's release
	Threads []*Thread
	// Collecting says that a collector may have been moving the objects from which names, states and locks are read.
	Collecting bool
}

// Missing says what could not be read.
func (d *Dump) Missing() (missing []error) {
	for _, t := range d.Threads {
		for _, gap := range t.Missing {
			missing = append(missing, fmt.Errorf("thread %q: %s", t.Name, gap))
		}
	}
	return missing
}

// A State is a value of java.lang.Thread.State, with what the thread waits in. It is empty if it is not known.
type State string

// The states, as jstack spells them.
const (
	New          State = "NEW"
	Runnable     State = "RUNNABLE"
	Sleeping     State = "TIMED_WAITING (sleeping)"
	Waiting      State = "WAITING (on object monitor)"
	TimedWaiting State = "TIMED_WAITING (on object monitor)"
	Parked       State = "WAITING (parking)"
	TimedParked  State = "TIMED_WAITING (parking)"
	Blocked      State = "BLOCKED (on object monitor)"
	Terminated   State = "TERMINATED"
)

// A Thread is a platform thread, or a virtual one that is mounted.
type Thread struct {
	Name     string  `json:"name"`
	ID       int64   `json:"id,omitempty"` // Thread.threadId()
	Daemon   bool    `json:"daemon"`
	Priority int     `json:"priority,omitempty"`
	State    State   `json:"state,omitempty"`
	Address  Address `json:"tid"` // of the VM's record of it, or of its carrier
	NativeID int     `json:"nid"`
	Crashed  bool    `json:"crashed,omitempty"`
	// Idle says that it is blocked in the VM, even if its state is runnable.
	Idle      bool   `json:"-"`
	Compiling string `json:"compiling,omitempty"` // a compiler's task

	Carries   int64 `json:"carries,omitempty"`    // the id of the virtual thread that is mounted on it
	CarriedBy int64 `json:"carried_by,omitempty"` // for a virtual thread, its carrier's

	Frames  []Frame  `json:"frames"` // innermost first
	Missing []string `json:"missing,omitempty"`
}

// A Frame is one call of a Java method.
type Frame struct {
	Class   string `json:"class"`
	Method  string `json:"method"`
	Module  string `json:"module,omitempty"` // with its version, as in java.base@21.0.10
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Native  bool   `json:"native,omitempty"`
	Inlined bool   `json:"inlined,omitempty"`
	// Approximate marks the innermost frames of a thread that was running. They are those of a nearby instruction.
	Approximate bool   `json:"approximate,omitempty"`
	Locks       []Lock `json:"locks,omitempty"`
}

// A Relation is what a thread has to do with a lock.
type Relation string

// The relations, as jstack spells them.
const (
	Holds     Relation = "locked"
	Enters    Relation = "waiting to lock"
	WaitsOn   Relation = "waiting on"
	Reenters  Relation = "waiting to re-lock in wait()"
	ParkedFor Relation = "parking to wait for"
)

// A Lock is an object that a frame holds or waits for.
type Lock struct {
	Relation Relation `json:"relation"`
	Address  Address  `json:"address"`
	Class    string   `json:"class"`
	Mirrors  string   `json:"mirrors,omitempty"` // the class that a java.lang.Class stands for
}

// An Address is too large for a number in JSON, so it is text there.
type Address uint64

func (a Address) String() string { return fmt.Sprintf("0x%016x", uint64(a)) }

// MarshalText returns the address as jstack spells it.
func (a Address) MarshalText() ([]byte, error) { return []byte(a.String()), nil }
