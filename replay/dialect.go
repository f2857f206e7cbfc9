package replay

// Dialect is how one JDK spells its replay files. Updates of one release
// differ, so it is a set of traits and not a version number.
type Dialect struct {
	MethodList bool // ciMethodData ends with a "methods" list
	LateFlag   bool // inline nodes say whether the call was inlined late
	Paths      bool // hidden classes are named by @bci and @cpi paths
	BlankNull  bool // a null static is written as -1 or as nothing, not as "null"
	BareArrays bool // the parser takes no class after the length of an array of objects, though the writer gives one

	Faults Faults
}

// Faults are the habits of a VM's writer that its own parser rejects or
// misreads. With none, a file is spelled so that it loads with the right values.
type Faults struct {
	Escapes      bool // characters outside printable ASCII are written \uxxxx, and nothing else is protected
	FloatBits    bool // floats and doubles are written as their bit patterns
	GluedStrings bool // no line end follows a string
	CutStrings   bool // a string is cut to fit the VM's print buffer
	CutNames     bool // so are names, and paths to a buffer of their own
}

// The sizes of the VM's buffers, less their terminators.
const (
	maxPiece = 1999
	maxPath  = 1023
)
