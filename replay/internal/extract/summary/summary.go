// Package summary is what an extraction tells of its case, as plain data that needs no dump.
package summary

import "github.com/replay/replay/replay"

// Summary describes a case that has just been made.
type Summary struct {
	Compilations []Compilation // the main one first
	Notes        []string      // what its reader should know, a sentence each
	Advice       string        // on how to get what the case is missing
	// Withheld names what the main compilation read, but the case masks or leaves out, a phrase each.
	// The crash may depend on it, so whoever holds the only copy of the dump must keep that.
	Withheld []string
}

// Compilation describes one replay file of a case.
type Compilation struct {
	File     string
	ID       int
	Method   replay.Method
	EntryBCI int
	Level    int
	Inlined  int  // calls
	Crashed  bool // the compiler died in it
}
