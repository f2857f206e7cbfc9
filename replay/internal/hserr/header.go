package hserr

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/replay/replay/replay/internal/crash"
)

const (
	insufficientMemory = "There is insufficient memory"
	nativeAllocation   = "Native memory allocation"
	maxMessage         = 1024
)

// header takes the lines that start with #, and the summary below them.
func (p *parser) header(line []byte) {
	if hasPrefix(line, "Command Line:") {
		p.AbortsOnBailout = strings.Contains(string(line), "-XX:+AbortVMOnCompilationFailure")
		return
	}
	if hasPrefix(line, "Current thread") || hasPrefix(line, "---") && strings.Contains(string(line), "T H R E A D") {
		p.section, p.Console = p.thread, false
		p.thread(line)
		return
	}
	_, text, ok := strings.Cut(string(line), "#")
	text = strings.TrimSpace(text)
	switch {
	case !ok:
	case text == "":
		p.inMessage = p.inMessage && p.Failure.Message == ""
	case p.wantFrame:
		p.Frame, p.wantFrame = ParseFrame(text), false
	case strings.HasPrefix(text, "Problematic frame:"):
		p.wantFrame, p.inMessage = true, false
	case strings.HasPrefix(text, "JRE version:"):
		p.JVM.Version, p.inMessage = jreVersion(text), false
	case strings.HasPrefix(text, "Java VM:"):
		p.inMessage = false
		p.javaVM(text)
	case p.inMessage:
		message := strings.TrimSpace(p.Failure.Message + " " + text)
		p.Failure.Message = message[:min(len(message), maxMessage)]
	case strings.HasPrefix(text, "An error report file"), strings.HasPrefix(text, "Can not save log file"):
		p.Console = true
	case strings.HasPrefix(text, "Compiler replay data"):
		p.WroteReplay = true
	case strings.HasPrefix(text, "Core dump w"):
		p.CoreWritten = true
	case strings.HasPrefix(text, insufficientMemory):
		p.Exhaustion = &crash.Exhaustion{}
	case strings.HasPrefix(text, "Possible reasons"): // not the request, even if that is missing
	case p.Console: // the program's own output may follow
	case p.PID == 0 && strings.Contains(text, "pid="):
		p.event(text)
	case strings.HasPrefix(text, nativeAllocation), p.Exhaustion != nil && *p.Exhaustion == crash.Exhaustion{}:
		p.Exhaustion = new(parseExhaustion(text))
	case strings.HasPrefix(text, "java.lang.OutOfMemoryError: requested"): // JDK 6
		size, _ := strconv.ParseUint(between(text, "requested ", " "), 10, 64)
		p.Exhaustion = &crash.Exhaustion{Call: "malloc", Bytes: size, Purpose: between(text, " bytes for ", ".")}
	case p.PID == 0 && p.Signal == "" && p.Failure == nil && isEvent(text):
		p.event(text) // cut before its pid
	}
}

func isEvent(text string) bool {
	return strings.Contains(text, " (0x") || strings.HasPrefix(text, "Internal Error")
}

// event reads "SIGSEGV (0xb) at pc=0x…, pid=1, tid=2" or "Internal Error (file.cpp:61), pid=1, tid=2".
func (p *parser) event(text string) {
	p.PID, _ = strconv.Atoi(between(text, "pid=", ",] "))
	switch {
	case strings.HasPrefix(text, "Out of Memory Error"):
		p.Exhaustion = cmp.Or(p.Exhaustion, &crash.Exhaustion{})
	case p.Exhaustion != nil:
	case strings.HasPrefix(text, "Internal Error") && !strings.Contains(text, " at pc="):
		place, _, _ := strings.Cut(text, "), pid=")
		place = place[strings.LastIndexAny(place, `(/\`)+1:]
		p.Failure, p.inMessage = &crash.Failure{}, true
		if file, line, ok := strings.Cut(place, ":"); ok {
			p.Failure.File = file
			p.Failure.Line, _ = strconv.Atoi(line)
		}
	case strings.HasPrefix(text, "INVALID (0xe0000000)"): // late updates of JDK 8 lose the file and line
		p.Failure, p.inMessage = &crash.Failure{}, true
	case isEvent(text):
		p.Signal, _, _ = strings.Cut(text, " (")
		if p.Signal == "Internal Error" { // a Windows exception that the VM has no name for
			p.Signal = "EXCEPTION_" + between(text, "(", ")")
		}
		p.PC, _ = parseAddress(between(text, "pc=", ", "))
		if strings.Contains(text, "(sent by kill)") {
			p.Siginfo.Code = "SI_USER"
		}
	}
}

// parseExhaustion reads the line under the banner: a request with its size, or free text.
func parseExhaustion(text string) crash.Exhaustion {
	if !strings.HasPrefix(text, nativeAllocation) {
		return crash.Exhaustion{Purpose: strings.TrimSuffix(text, ".")}
	}
	e := crash.Exhaustion{Call: between(text, "(", ")")}
	request, purpose, ok := strings.Cut(text, " bytes")
	if ok {
		e.Bytes, _ = strconv.ParseUint(request[strings.LastIndexByte(request, ' ')+1:], 10, 64)
	}
	purpose = strings.TrimPrefix(strings.TrimPrefix(purpose, " for "), ". Error detail: ")
	e.Purpose = strings.TrimSuffix(purpose, ".")
	return e
}

// jreVersion reads "JRE version: NAME (21.0.1+12) (build 21.0.1+12-29)", or JDK 7's "JRE version: 7.0_03-b04".
func jreVersion(text string) string {
	if build := between(text, "(build ", ")"); build != "" {
		return build
	}
	version := strings.TrimSpace(strings.TrimPrefix(text, "JRE version:"))
	if name, _, ok := strings.Cut(version, ") ("); ok {
		version = name[strings.LastIndexByte(name, '(')+1:]
	}
	if len(version) > 3 && version[1:4] == ".0_" {
		return "1." + version
	}
	return version
}

// javaVM reads "Java VM: NAME (VERSION, mixed mode, …, linux-amd64)". Before JDK 9 there are no commas,
// and VERSION is HotSpot's own number.
func (p *parser) javaVM(text string) {
	text = strings.TrimSpace(strings.TrimPrefix(text, "Java VM:"))
	name, details, _ := strings.Cut(text, " (")
	p.JVM.Name = name
	if version, _, ok := strings.Cut(details, ", "); ok && !strings.Contains(version, " mode") {
		p.JVM.Version = version[strings.LastIndexByte(version, ' ')+1:] // after "fastdebug"
	}
	for word := range strings.FieldsSeq(details) {
		system, _, _ := strings.Cut(word, "-")
		switch system {
		case "linux", "windows", "bsd", "solaris", "aix":
			p.JVM.Platform = strings.TrimRight(word, ",)")
		}
	}
}

func parseAddress(text string) (crash.Address, bool) {
	n, err := strconv.ParseUint(strings.TrimPrefix(text, "0x"), 16, 64)
	return crash.Address(n), err == nil
}
