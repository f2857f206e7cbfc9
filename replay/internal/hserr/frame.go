package hserr

import (
	"strconv"
	"strings"

	"github.com/replay/replay/replay/internal/crash"
	"github.com/replay/replay/replay/internal/java"
)

// ParseFrame reads a line of a stack, and returns the zero Frame for any other text.
func ParseFrame(line string) crash.Frame {
	line = strings.TrimSpace(line)
	if len(line) < 3 || line[1] != ' ' && line[1] != '\t' {
		return crash.Frame{}
	}
	f := crash.Frame{Kind: crash.Kind(line[0]), Text: line}
	rest := strings.TrimSpace(line[1:])
	switch f.Kind {
	case crash.VM, crash.Native:
		parseLibrary(&f, rest)
	case crash.Compiled, 'A': // A is code compiled ahead of time, in JDK 9 to 16
		f.Kind = crash.Compiled
		parseCompiled(&f, rest)
	case crash.Interpreted:
		f.Method = java.FrameMethod(rest)
	case crash.Stub:
		f.Symbol, _, _ = strings.Cut(strings.TrimPrefix(rest, "~"), " 0x")
	default:
		return crash.Frame{}
	}
	return f
}

// asCaller drops a name that the VM took from the wrong function. No call returns to the first byte of a function:
// the call was the last instruction of the one before, whose name the log does not give.
func asCaller(f crash.Frame) crash.Frame {
	_, offset, named := strings.Cut(f.Text+" ", f.Symbol+"+0x")
	if named && f.Library != "" && f.Symbol != "" && strings.HasPrefix(offset, "0 ") {
		place, _, _ := strings.Cut(f.Text, "]")
		f.Symbol, f.Text = "", place+"]"
	}
	return f
}

// parseLibrary reads "[libjvm.so+0x1f]  Node::in(int)+0x4  (node.hpp:12)".
func parseLibrary(f *crash.Frame, text string) {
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
func parseCompiled(f *crash.Frame, text string) {
	word, rest, _ := strings.Cut(text, " ")
	if id, err := strconv.Atoi(strings.TrimSuffix(word, "%")); err == nil {
		f.CompileID = id
		text = strings.TrimSpace(rest)
		word, rest, _ = strings.Cut(text, " ")
		if name := strings.ToLower(word); name == "c1" || name == "c2" || name == "jvmci" {
			f.Compiler, text = name, rest
		}
	}
	f.Method = java.FrameMethod(text)
}
