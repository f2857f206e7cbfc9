package replay

import (
	"fmt"
	"strings"

	"github.com/replay/replay/replay/internal/java"
	"github.com/replay/replay/replay/internal/plain"
)

// Pattern picks methods by name. It is written java.lang.String::length. The
// class may use slashes, a signature may follow, and * stands for any text.
type Pattern struct {
	text                   string
	class, name, signature string // in the VM's spelling
}

// ParsePattern reads a pattern.
func ParsePattern(text string) (Pattern, error) {
	head, signature := java.Encode(strings.TrimSpace(text)), "*"
	if at := strings.IndexByte(head, '('); at >= 0 {
		head, signature = strings.TrimSpace(head[:at]), strings.ReplaceAll(head[at:], ".", "/")
		if strings.HasSuffix(signature, ")") {
			signature += "*" // any return type
		}
	}
	class, name, ok := strings.Cut(head, "::")
	if !ok && strings.Contains(head, "*") {
		class, name, ok = head, "*", true
	}
	if !ok || class == "" || name == "" {
		return Pattern{}, fmt.Errorf(
			"%q does not name a method; write it as java.lang.String::length, with * for any text", text)
	}
	return Pattern{text: text, class: java.InternalName(java.Decode(class)), name: name, signature: signature}, nil
}

func (p Pattern) String() string { return p.text }

// MatchesClass reports whether a method of the named class can match.
func (p Pattern) MatchesClass(name string) bool { return glob(p.class, name) }

// Matches reports whether the pattern picks a method.
func (p Pattern) Matches(m Method) bool {
	return p.MatchesClass(m.Class.Name) && glob(p.name, m.Name) && glob(p.signature, m.Signature)
}

// NoMatch returns the error for a pattern that picks none of the methods, with the names nearest to it.
func (p Pattern) NoMatch(methods []Method) error {
	const suggestions = 5
	var names, overloads []string
	for _, m := range methods {
		names = append(names, m.String())
		if p.MatchesClass(m.Class.Name) && glob(p.name, m.Name) {
			overloads = append(overloads, m.String()+m.Signature)
		}
	}
	near := overloads[:min(len(overloads), suggestions)]
	class := java.ClassName(p.class)
	for _, typed := range []string{class + "::" + p.name, class + "::", "::" + p.name} {
		typed = strings.ReplaceAll(typed, "*", "")
		if len(near) == 0 && typed != "::" {
			near = plain.Nearest(typed, names, suggestions)
		}
	}
	if len(near) == 0 {
		return fmt.Errorf("no profiled method matches %s; only methods that ran often have a profile, "+
			"and `replay profile --top 20` lists the hottest", p)
	}
	return fmt.Errorf("no profiled method matches %s. Did you mean:\n  %s", p, strings.Join(near, "\n  "))
}

// glob matches text against a pattern in which only * is special.
func glob(pattern, text string) bool {
	literal, pattern, more := strings.Cut(pattern, "*")
	text, ok := strings.CutPrefix(text, literal)
	if !ok || !more {
		return ok && text == ""
	}
	for {
		literal, pattern, more = strings.Cut(pattern, "*")
		if !more {
			return strings.HasSuffix(text, literal)
		}
		_, text, ok = strings.Cut(text, literal)
		if !ok {
			return false
		}
	}
}
