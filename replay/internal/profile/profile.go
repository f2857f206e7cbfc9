// Package profile turns a method's profile into a plain value: what the compiler
// believed of each bytecode, and what in that deserves a second look. It reads
// replay files itself; package hotspot/profiles reads a JVM.
package profile

import "cmp"

// Source says when a profile was taken.
type Source string

// The sources.
const (
	Snapshot Source = "compilation" // the copy that a compiler worked from
	Live     Source = "live"        // the VM's own, at the time of the dump
)

// Method is the profile of one method.
type Method struct {
	Name      string `json:"method"` // such as java.lang.String::length
	Signature string `json:"signature"`
	Source    Source `json:"source"`
	// Maturity is the compiler's view of a snapshot: empty, immature or mature.
	Maturity    string `json:"maturity,omitempty"`
	Invocations int    `json:"invocations"`
	// Heat is the greatest of Invocations and the records' counts.
	Heat int `json:"heat"`

	Decompiles         int         `json:"decompiles"`
	OverflowRecompiles int         `json:"overflow_recompiles,omitempty"`
	OverflowTraps      int         `json:"overflow_traps,omitempty"`
	Traps              []TrapCount `json:"traps,omitempty"`
	TrapSites          []TrapSite  `json:"trap_sites,omitempty"` // only with [Options.Deopts]

	// Records holds at most one for each bci, in data order.
	Records      []Record      `json:"records"`
	Parameters   []Value       `json:"parameters,omitempty"`
	Speculations []Speculation `json:"speculations,omitempty"`
	Handlers     []Handler     `json:"handlers,omitempty"`
	// Modified has a bit for each word that the method may write to, of the argument in each slot.
	Modified []uint32 `json:"modified_arguments,omitempty"`
	Notes    []string `json:"notes,omitempty"`
	// Damage says where and why the records end early.
	Damage string `json:"damage,omitempty"`

	Raw []RawRecord `json:"raw,omitempty"`

	// What only a core holds.
	Escape *Escape       `json:"escape,omitempty"`
	Code   []Instruction `json:"code,omitempty"`
	NoCode string        `json:"code_missing,omitempty"` // why the code could not be read
}

// TrapCount is how often compiled code was left for one reason. The VM stops counting at 255.
type TrapCount struct {
	Reason string `json:"reason"`
	Count  int    `json:"count"`
}

// Record is what is known of one bytecode. A nil pointer is an unknown value.
// Values mean what they do in JVMCI's ProfilingInfo.
type Record struct {
	BCI           int       `json:"bci"`
	Kind          string    `json:"kind"`
	Count         *int      `json:"count,omitempty"`
	Calls         *int      `json:"calls,omitempty"` // the count of a call-types record, which JVMCI does not read
	Taken         *float64  `json:"taken,omitempty"`
	Switch        []float64 `json:"switch,omitempty"` // the default last
	NullSeen      *bool     `json:"null_seen,omitempty"`
	ExceptionSeen *bool     `json:"exception_seen,omitempty"`

	Types              []Share  `json:"types,omitempty"`
	TypesNotRecorded   *float64 `json:"types_not_recorded,omitempty"`
	Methods            []Share  `json:"methods,omitempty"`
	MethodsNotRecorded *float64 `json:"methods_not_recorded,omitempty"`
	FailedChecks       int      `json:"failed_checks,omitempty"`

	Arguments []Value  `json:"arguments,omitempty"`
	Return    *Value   `json:"return,omitempty"`
	Targets   []Target `json:"ret_targets,omitempty"`

	Trap       string   `json:"trap,omitempty"`
	Recompiled bool     `json:"recompiled,omitempty"`
	Notes      []string `json:"notes,omitempty"`
}

// Executions returns how often the bytecode ran, if the record tells.
func (r *Record) Executions() (n int, ok bool) {
	if count := cmp.Or(r.Count, r.Calls); count != nil {
		return *count, true
	}
	return 0, false
}

// Share is a class or a method that a bytecode met.
type Share struct {
	Name        string  `json:"name"`
	Probability float64 `json:"probability"`
}

// Value is what was seen of an argument, a parameter or a result.
type Value struct {
	Slot     int    `json:"slot"`
	Type     string `json:"type,omitempty"`     // if there was only one
	Conflict bool   `json:"conflict,omitempty"` // there were several
	NullSeen bool   `json:"null_seen"`
}

// Target is a place to which a subroutine returned.
type Target struct {
	BCI   int    `json:"bci"`
	Count uint64 `json:"count"`
}

// Speculation is a bet on a type that failed at a bytecode, in the code compiled for Method.
type Speculation struct {
	BCI    int    `json:"bci"`
	Method string `json:"method"`
	Trap   string `json:"trap"`
}

// Handler is an exception handler.
type Handler struct {
	BCI     int  `json:"bci"`
	Entered bool `json:"entered"`
}

// RawRecord is a record of any area, undecoded.
type RawRecord struct {
	Index int      `json:"index"`
	Kind  string   `json:"kind"`
	BCI   int      `json:"bci"`
	Cells []string `json:"cells"` // in hexadecimal, each followed by the name of what it points to
}

// Escape is what escape analysis concluded. Arguments are given by their stack slots.
type Escape struct {
	Local            []int `json:"local"`
	Stack            []int `json:"stack"`
	Returned         []int `json:"returned"`
	ReturnsLocal     bool  `json:"returns_local"`
	ReturnsAllocated bool  `json:"returns_allocated"`
	AllocatedEscapes bool  `json:"allocated_escapes"`
	UnknownModified  bool  `json:"unknown_modified"`
}

// Instruction is one instruction of a method's original bytecode.
type Instruction struct {
	BCI  int    `json:"bci"`
	Line int    `json:"line,omitempty"`
	Text string `json:"text,omitempty"`
	Flow `json:"-"`
}
