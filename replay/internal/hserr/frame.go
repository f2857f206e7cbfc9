package hserr

import (
	"fmt"
	"strconv"
	"strings"
)

// Kind is the letter that starts a frame's line.
type Kind byte

// The kinds of frame.
const (
	VM          Kind = 'V' // the JVM's own library
	Native      Kind = 'C' // any other machine code
	Compiled    Kind = 'J'
	Interpreted Kind = 'j'
	Stub        Kind = 'v' // code that the VM generated for its own use
)

// A Frame is one line of a stack. The zero Frame is "no frame".
type Frame struct {
	Kind Kind
	Text string // the line as HotSpot prints it

	Library string // libjvm.so
	Offset  uint64 // from the library's base
	Symbol  string // with its parameters, if any; for a Stub, its name

	Method    string // java.lang.String::length
	Compiler  string // c1, c2 or jvmci; empty for the wrapper of a native method
	CompileID int
}

func (f Frame) String() string { return f.Text }

// LibraryFrame returns the frame that HotSpot prints for a pc in a shared library. The symbol may be empty.
func LibraryFrame(library string, offset uint64, symbol string, symbolOffset uint64) Frame {
	f := Frame{Kind: Native, Library: library, Offset: offset, Symbol: symbol}
	if library == "libjvm.so" {
		f.Kind = VM
	}
	f.Text = fmt.Sprintf("%c  [%s+%#x]", f.Kind, library, offset)
	if symbol != "" {
		f.Text += fmt.Sprintf("  %s+%#x", symbol, symbolOffset)
	}
	return f
}

// ParseFrame reads a line of a stack, and returns the zero Frame for any other text.
func ParseFrame(line string) Frame {
	line = strings.TrimSpace(line)
	if len(line) < 3 || line[1] != ' ' && line[1] != '\t' {
		return Frame{}
	}
	f := Frame{Kind: Kind(line[0]), Text: line}
	rest := strings.TrimSpace(line[1:])
	switch f.Kind {
	case VM, Native:
		f.parseLibrary(rest)
	case Compiled, 'A': // A is code compiled ahead of time, in JDK 9 to 16
		f.Kind = Compiled
		f.parseCompiled(rest)
	case Interpreted:
		f.Method = methodName(rest)
	case Stub:
		f.Symbol, _, _ = strings.Cut(strings.TrimPrefix(rest, "~"), " 0x")
	default:
		return Frame{}
	}
	return f
}

// parseLibrary reads "[libjvm.so+0x1f]  Node::in(int)+0x4  (node.hpp:12)".
func (f *Frame) parseLibrary(text string) {
	place, symbol, ok := strings.Cut(text, "]")
	plus := strings.LastIndex(place, "+0x")
	if !ok || plus < 1 || place[0] != '[' {
		return
	}
	f.Library = place[1:plus]
	f.Offset, _ = strconv.ParseUint(place[plus+len("+0x"):], 16, 64)
	if plus = strings.LastIndex(symbol, "+0x"); plus >= 0 {
		symbol = symbol[:plus]
	}
	f.Symbol = strings.TrimSpace(symbol)
}

// parseCompiled reads "18% c2 a.B.m()V (87 bytes) @ 0x…". Before JDK 8 there is only the method.
func (f *Frame) parseCompiled(text string) {
	word, rest, _ := strings.Cut(text, " ")
	if id, err := strconv.Atoi(strings.TrimSuffix(word, "%")); err == nil {
		f.CompileID = id
		text = strings.TrimSpace(rest)
		word, rest, _ = strings.Cut(text, " ")
		if name := strings.ToLower(word); name == "c1" || name == "c2" || name == "jvmci" {
			f.Compiler, text = name, rest
		}
	}
	f.Method = methodName(text)
}

// methodName turns "a.B.m(I)V+12" into "a.B::m".
func methodName(text string) string {
	name, _, _ := strings.Cut(text, "(")
	name = strings.Replace(strings.TrimSpace(name), "+0x", "/0x", 1) // a hidden class is spelled both ways
	dot := strings.LastIndexByte(name, '.')
	if dot < 0 || strings.Contains(name, "::") {
		return name
	}
	return name[:dot] + "::" + name[dot+1:]
}

// Function returns the symbol without what varies between builds and demanglers:
// return type, template arguments, parameters and clone suffixes.
func (f Frame) Function() string {
	symbol := strings.ReplaceAll(f.Symbol, "(anonymous namespace)::", "")
	if f.Kind == Stub { // a log puts the kind of block before its name
		return strings.TrimPrefix(strings.TrimPrefix(symbol, "BufferBlob::"), "RuntimeStub::")
	}
	var name []byte
	depth := 0
	for i := range len(symbol) {
		switch c := symbol[i]; {
		case depth == 0 && strings.HasPrefix(symbol[i:], "::operator"), i == 0 && strings.HasPrefix(symbol, "operator "):
			operator, _, _ := strings.Cut(symbol[i:], "(")
			return string(name) + operator
		case c == '<':
			depth++
		case c == '>':
			depth--
		case depth > 0:
		case c == '(' || c == '.' || strings.HasPrefix(symbol[i:], " ["):
			return string(name)
		case c == ' ':
			name = name[:0]
		default:
			name = append(name, c)
		}
	}
	return string(name)
}

// ReportsError tells the frames of the VM's error reporting from those of the code that met the error.
func (f Frame) ReportsError() bool {
	name := f.Function()
	return f.Kind == VM && (strings.HasPrefix(name, "VMError::") || strings.HasPrefix(name, "report_") || name == "os::abort")
}
