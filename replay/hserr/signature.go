package hserr

import (
	"cmp"
	"fmt"
	"regexp"
	"sync"
)

// Signature names the bug, as "SIGSEGV in PhaseCFG::do_DFS". It holds no address, id or time, so it
// is the same in every run. It rests on the culprit frame alone, since that is all a cut log keeps and
// since a log and a core can disagree about its callers. The method being compiled is no part of it:
// one compiler bug strikes many methods. It is empty if nothing is known.
func (c *Crash) Signature() string {
	switch {
	case c.Exhaustion != nil:
		return "out of native memory" // whichever allocation came last
	case c.Halted():
		return "halt in " + cmp.Or(stable(c.Culprit().Method), "generated code")
	case c.Failure != nil && c.Failure.Line > 0:
		return fmt.Sprintf("internal error at %s:%d", c.Failure.File, c.Failure.Line)
	}
	event := c.Signal
	if c.Failure != nil {
		event = "internal error"
	}
	if place := c.Culprit().place(); event != "" && place != "" {
		return event + " in " + place
	}
	return event
}

// Same reports whether two crashes show one bug. Beyond equal signatures, it allows for symbols
// that only one side had, as when a core is read without its libjvm.so.
func Same(a, b *Crash) bool {
	if signature := a.Signature(); signature != "" && signature == b.Signature() {
		return true
	}
	return a.Site() != "" && a.Site() == b.Site()
}

// Site names the faulting instruction by library and offset, which needs no symbols but holds
// for one build only. It is empty unless the crash is a signal in a library.
func (c *Crash) Site() string {
	f := c.Culprit()
	if c.Signal == "" || f.Library == "" {
		return ""
	}
	f.Symbol = ""
	return c.Signal + " in " + f.place()
}

func (f Frame) place() string {
	switch {
	case f.Kind == Compiled:
		return "compiled " + stable(f.Method)
	case f.Kind == Interpreted:
		return "interpreted " + stable(f.Method)
	case f.Kind == Native && f.Symbol != "":
		return stable(f.Library) + " " + f.Function()
	case f.Symbol != "":
		return f.Function()
	case f.Library != "":
		return fmt.Sprintf("%s+%#x", stable(f.Library), f.Offset)
	case f.Kind != 0:
		return "unknown code"
	}
	return ""
}

// generated matches what differs between runs in a name: the address or serial number of a class made
// at run time, and the random part of a library unpacked to a temporary file.
var generated = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\$\$Lambda|\$Proxy|Generated\w+Accessor)\$?\d*(?:[/+](?:0x[[:xdigit:]]+|\d+))?` +
		`|[/+]0x[[:xdigit:]]+|/\d+|[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}|\d{6,}`)
})

func stable(name string) string { return generated().ReplaceAllString(name, "$1") }
