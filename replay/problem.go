package replay

// Problem is a reason why a JVM would reject a replay file, or misread it.
type Problem struct {
	Line    int         `json:"line"` // from 1
	Kind    ProblemKind `json:"kind"`
	Message string      `json:"message"`
	// Repair says what [Document.Repair] does about it; empty if it can do nothing.
	Repair string `json:"repair,omitempty"`
}

// ProblemKind groups problems that have one cause.
type ProblemKind uint8

// The kinds of problem.
const (
	Encoding ProblemKind = iota
	Syntax
	CutOff
	Glued
	Spacing
	Escape
	Unescaped
	LostText
	FloatBits
	NullWord
	WrongValue
	Unloadable
	Undeclared
	Duplicate
	DamagedProfile
	DanglingPointer
	BadCompile
	NoCompile
	NewerFormat
	DottedName
	MissingClass
	DifferentClass
)

var problemNames = [...]string{
	"encoding", "syntax", "cut-off", "glued", "spacing", "escape", "unescaped", "lost-text",
	"float-bits", "null-word", "wrong-value", "unloadable-class", "undeclared-method", "duplicate", "damaged-profile",
	"dangling-pointer", "bad-compile", "no-compile", "newer-format", "dotted-name",
	"missing-class", "different-class",
}

func (k ProblemKind) String() string { return problemNames[k] }

// MarshalText implements [encoding.TextMarshaler].
func (k ProblemKind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

type kindSet uint32

func (s kindSet) has(k ProblemKind) bool { return s&(1<<k) != 0 }

// The repairs that several problems share.
const (
	repairDrop    = "leave the line out"
	repairRespell = "write the same value so that it is read back"
)

// excerpt shortens text from a file for a message.
func excerpt(s string) string {
	const most = 120
	if len(s) > most {
		return s[:most] + "..."
	}
	return s
}
