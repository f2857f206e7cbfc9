package hserr

import (
	"strconv"
	"strings"

	"github.com/replay/replay/replay/internal/crash"
	"github.com/replay/replay/replay/internal/java"
)

// thread takes the lines about the crashing thread.
func (p *parser) thread(line []byte) {
	if p.stack != nil {
		if f := ParseFrame(string(line)); f.Kind != 0 {
			if len(*p.stack) > 0 {
				f = asCaller(f)
			}
			if len(*p.stack) < maxFrames {
				*p.stack = append(*p.stack, f)
			}
			return
		}
		p.stack = nil
	}
	switch {
	case p.wantTask:
		p.wantTask = false
		if p.Task = parseTask(string(line)); p.Task == nil {
			p.thread(line)
		}
	case hasPrefix(line, "Current thread") && p.Thread == crash.Thread{}:
		p.Thread = parseThread(string(line))
	case hasPrefix(line, "Current CompileTask:"):
		p.wantTask = true
	case hasPrefix(line, "Native frames:") && p.NativeStack == nil:
		p.stack = &p.NativeStack
	case hasPrefix(line, "Java frames:") && p.JavaStack == nil:
		p.stack = &p.JavaStack
	case hasPrefix(line, "JavaThread 0x"): // the stack that follows is of a thread that the collector was scanning
		p.JavaStack = []crash.Frame{}
	case hasPrefix(line, "siginfo:"):
		p.siginfo(string(line))
	case hasPrefix(line, "Instructions: (pc=") && p.Frame.Library == "libjvm.so" && p.Frame.Symbol == "":
		p.section = p.instructions
	case hasPrefix(line, "---") && strings.Contains(string(line), "P R O C E S S"):
		p.Complete, p.section = true, nil
		if p.Exhaustion != nil {
			p.section = p.system
		} else if p.Unnamed.Instructions != "" {
			p.section = p.libraries
		}
	}
}

// parseThread reads `Current thread (0x…):  JavaThread "main" daemon [_thread_in_vm, id=7, stack(…)]`.
func parseThread(line string) crash.Thread {
	_, text, ok := strings.Cut(line, "):")
	if !ok {
		return crash.Thread{}
	}
	var t crash.Thread
	t.Kind, text, _ = strings.Cut(strings.TrimSpace(text), " ")
	if open, end := strings.IndexByte(text, '"'), strings.LastIndexByte(text, '"'); open < end {
		t.Name, text = text[open+1:end], text[end:]
	} else if open < 0 {
		t.Name = t.Kind
	}
	if state := between(text, "[_thread_", ",]"); state != "" {
		t.State = "_thread_" + state
	}
	t.ID, _ = strconv.Atoi(between(text, "id=", ",]"))
	return t
}

// parseTask reads "C2:  6930 1963 % !   4   a.B::m @ 92 (269 bytes)": time, id, attributes, level and method.
// Early JDK 6 has no time, and JDK 6 writes the method as "a.B.m()V".
func parseTask(line string) *crash.Task {
	compiler, rest, ok := strings.Cut(line, ":")
	if !ok || strings.Contains(compiler, " ") {
		return nil
	}
	var numbers []int
	for {
		rest = strings.TrimLeft(rest, " \t")
		word, after, _ := strings.Cut(rest, " ")
		if word == "" || strings.Trim(word, "0123456789%s!bn-") != "" {
			break
		}
		if n, err := strconv.Atoi(strings.TrimRight(word, "%s!bn")); err == nil {
			numbers = append(numbers, n)
		}
		rest = after
	}
	// Without the size that ends the line, the method's name may have been cut.
	size := strings.LastIndex(rest, " (")
	if len(numbers) == 0 || size < 0 {
		return nil
	}
	method := rest[:size]
	t := &crash.Task{Compiler: strings.ToLower(compiler), ID: numbers[min(1, len(numbers)-1)], EntryBCI: crash.NoBCI}
	if len(numbers) > 2 {
		t.Level = numbers[2]
	}
	method, entry, _ := strings.Cut(method, " @ ")
	if bci, err := strconv.Atoi(entry); err == nil {
		t.EntryBCI = bci
	}
	t.Method = java.FrameMethod(java.Unescape(method))
	return t
}

func (p *parser) siginfo(line string) {
	if _, code, ok := strings.Cut(line, "si_code"); ok {
		p.Siginfo.Code = between(code, "(", ")")
	}
	for _, label := range []string{"si_addr: ", "si_addr=", "ing address "} {
		if address, ok := parseAddress(between(line, label, ", ")); ok {
			p.Siginfo.Address = &address
		}
	}
}
