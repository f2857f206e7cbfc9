// Package mdo reads a HotSpot method's profile, its method data object, from a
// slice of cells. The cells may come from a VM's memory or from the data part
// of a replay file's ciMethodData line; a 32-bit VM's cells are zero-extended.
//
// A profile is a run of variable-sized records in up to five areas:
//
//	one record per profiled bytecode, by ascending bci
//	trap slots: free, holding a trap, or holding a failed speculation
//	escape information for the arguments
//	parameter types, if they are profiled
//	one record per exception handler, from JDK 22 on
//
// A JDK 8 replay file holds the first area only. Record sizes depend on the
// VM's build and flags, which a [Shape] describes. [Records] walks the cells,
// and the methods of [Record] interpret them as JVMCI's ProfilingInfo does.
//
// Classes and methods are pointers that mean nothing outside their VM, so the
// package identifies each by the index of its cell. That is also how a replay
// file's oops and methods lists name them.
package mdo
