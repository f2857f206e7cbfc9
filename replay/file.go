// Package replay is HotSpot's compiler replay file as a value, in the dialects
// of JDK 8 to 27.
//
// Names are held as the VM holds them: in internal form (java/lang/String) and
// in modified UTF-8, with no escapes. How they are spelled in a file is a
// matter of its [Dialect].
package replay

import "slices"

// File is a replay file.
type File struct {
	Dialect Dialect
	Lines   []Line
}

// Line is one line of a file: a pointer to [Version], [JvmtiExport], [Comment],
// [InstanceKlass], [ClassState], [StaticField], [MethodState], [MethodData] or [Compile].
type Line interface {
	// Keyword returns the line's first word.
	Keyword() string
	write(w *writer)
}

// Class names a class.
type Class struct {
	Name string // empty where a file gives only a path
	Path *Path  // how to find a hidden class, whose name lasts for one run only

	// Address is where the VM kept the class, which tells apart two classes of
	// one name. It is never written, and is zero in a parsed file.
	Address uint64
}

// Path leads from a call site (@bci) or a constant (@cpi) to a hidden class.
type Path struct {
	Host      Class  // the class that holds the site or the constant
	Method    string // empty for a constant
	Signature string
	Index     int    // the bci of the site, or the pool index of the constant
	Steps     string // such as "<appendix> form vmentry <vmtarget>"
}

// isNested reports whether the path's host is itself known only by a path.
func (p *Path) isNested() bool { return p.Host.Name == "" && p.Host.Path != nil }

// Method names a method.
type Method struct {
	Class     Class
	Name      string
	Signature string
	Address   uint64 // as [Class.Address]
}

// Version is the format's version line.
type Version struct{ Number int }

// JvmtiExport is a debugging capability that changes what the compiler emits.
type JvmtiExport struct {
	Name  string
	Value int
}

// Comment is a line that the VM skips. Text is what follows "# ".
type Comment struct{ Text string }

// InstanceKlass makes the VM load a class.
type InstanceKlass struct {
	Class Class

	// Unnamed marks a hidden class with no path, which the VM writes as a comment.
	Unnamed bool
}

// ClassState is a ciInstanceKlass line: a class as the compiler saw it.
type ClassState struct {
	Class       Class
	Linked      bool
	Initialized bool
	Tags        []byte // of the constant pool, from index 1
}

// StaticField is the value of a static final field.
type StaticField struct {
	Class     Class
	Name      string
	Signature string
	Value     Value
}

// Kind is what a static field holds.
type Kind uint8

// The kinds of [Value].
const (
	Integer  Kind = iota // Number is the value
	Float                // Number is the bit pattern, as a signed 32-bit number
	Double               // Number is the bit pattern
	Null                 //
	String               // Text is the value
	Array                // Number is the length; Class is the array's own class if it holds objects
	Instance             // Class is the object's class
)

// Value is the content of a static field, as far as a replay file records it.
type Value struct {
	Kind   Kind
	Number int64
	Class  Class
	Text   []uint16 // UTF-16
	Latin1 bool     // the VM kept Text in one byte a character
}

// MethodState is a ciMethod line: a method's counters.
type MethodState struct {
	Method                 Method
	InvocationCounter      int32 // raw, with the VM's state bits
	BackedgeCounter        int32
	InterpreterInvocations int32
	InterpreterThrowouts   int32
	InstructionsSize       int32
}

// MethodData is a ciMethodData line: a method's profile. Package mdo decodes its cells.
type MethodData struct {
	Method  Method
	State   int   // 0 empty, 1 immature, 2 mature
	Count   int32 // the mileage, or from format version 1 the invocation counter
	Orig    []byte
	Cells   []uint64
	Classes []ClassCell  // the "oops" list
	Methods []MethodCell // the "methods" list
}

// ClassCell says which class a cell of a profile points to.
type ClassCell struct {
	Index int
	Class Class
}

// MethodCell says which method a cell of a profile points to.
type MethodCell struct {
	Index  int
	Method Method
}

// NormalEntry is the entry bci of a compilation that is not an on-stack replacement.
const NormalEntry = -1

// LevelC2 is the compilation level of C2. Those below it are C1's.
const LevelC2 = 4

// CompilerOf returns "C1" or "C2", whichever compiles at a level.
func CompilerOf(level int) string {
	if level == LevelC2 {
		return "C2"
	}
	return "C1"
}

// Compile is the compilation to repeat.
type Compile struct {
	Method   Method
	EntryBCI int
	Level    int          // 1 to 3 for C1, 4 for C2
	Inline   []InlineNode // the root first, and parents before children; nil if not recorded
}

// InlineNode is a method in the inline tree.
type InlineNode struct {
	Depth  int // 0 for the root
	BCI    int // of the call in the parent; -1 for the root
	Late   bool
	Method Method
}

// Keyword implements [Line].
func (*Version) Keyword() string { return "version" }

// Keyword implements [Line].
func (*JvmtiExport) Keyword() string { return "JvmtiExport" }

// Keyword implements [Line].
func (*Comment) Keyword() string { return "#" }

// Keyword implements [Line].
func (*InstanceKlass) Keyword() string { return "instanceKlass" }

// Keyword implements [Line].
func (*ClassState) Keyword() string { return "ciInstanceKlass" }

// Keyword implements [Line].
func (*StaticField) Keyword() string { return "staticfield" }

// Keyword implements [Line].
func (*MethodState) Keyword() string { return "ciMethod" }

// Keyword implements [Line].
func (*MethodData) Keyword() string { return "ciMethodData" }

// Keyword implements [Line].
func (*Compile) Keyword() string { return "compile" }

// Compile returns the file's last compile line, or nil.
func (f *File) Compile() *Compile {
	for _, line := range slices.Backward(f.Lines) {
		if c, ok := line.(*Compile); ok {
			return c
		}
	}
	return nil
}
