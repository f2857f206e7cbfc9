package replay

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/replay/replay/replay/internal/java"
)

func isKeyword(word string) bool { return slices.Contains(Keywords(), word) }

// name reads a name, which may be quoted.
func (p *parser) name(what string) string {
	var name string
	p.skipBlanks()
	if strings.HasPrefix(p.rest, `"`) {
		p.rest = p.rest[1:]
		name = p.until('"')
	} else {
		name = p.until(' ')
	}
	if name == "" {
		p.expected(what)
	}
	if strings.IndexByte(name, 0) >= 0 {
		p.fail("%s holds a NUL byte, at which a JVM ends the line", what)
	}
	if !p.hasBackslash || !strings.Contains(name, `\`) {
		return name
	}

	p.doc.Dialect.Faults.Escapes = true
	units, _, _ := unescape(name)
	decoded := java.FromUnits(units)
	if Spellable(decoded) {
		p.notef(Escape, repairRespell, `a JVM ends the name %s at its first \u escape`, excerpt(name))
	} else {
		p.notef(Unescaped, "leave out what is said of it",
			"the name %s holds a character that no JVM can read back", excerpt(name))
	}
	return decoded
}

// unescape decodes text in which a VM may have written \uxxxx. It also reports
// whether it met that, and whether it met a backslash that stands for itself.
func unescape(text string) (units []uint16, escapes, backslashes bool) {
	for {
		before, after, found := strings.Cut(text, `\`)
		units = append(units, java.Units(before)...)
		if !found {
			return units, escapes, backslashes
		}
		if unit, ok := escapedUnit(after); ok {
			units, text, escapes = append(units, unit), after[len("u0000"):], true
		} else {
			units, text, backslashes = append(units, '\\'), after, true
		}
	}
}

// escapedUnit decodes what follows a backslash, if a VM spells some unit that way.
func escapedUnit(text string) (unit uint16, ok bool) {
	if len(text) < len("u0000") {
		return 0, false
	}
	n, err := strconv.ParseUint(text[1:5], 16, 16)
	return uint16(n), err == nil && string(appendEscaped(nil, uint16(n))[1:]) == text[:5]
}

func (p *parser) class() Class {
	p.skipBlanks()
	if strings.HasPrefix(p.rest, "@") {
		return Class{Path: p.path(1)}
	}
	return Class{Name: p.className("a class")}
}

// className reads the internal name of a class.
func (p *parser) className(what string) string {
	name := p.name(what)
	if strings.IndexByte(name, '.') < 0 {
		return name
	}
	p.notef(DottedName, "write slashes", "a JVM finds no class %s, since it takes names only with slashes",
		excerpt(name))
	return strings.ReplaceAll(name, ".", "/")
}

// path reads a path. The class in which it starts may be named by another: a
// JVM reads that, though it never writes it.
func (p *parser) path(depth int) *Path {
	start := p.rest
	var path Path
	isSite := p.accept("@bci")
	if !isSite && !p.accept("@cpi") {
		p.expected("@bci or @cpi")
	}
	switch p.skipBlanks(); {
	case p.peek() != '@':
		path.Host.Name = p.className("the class in which a path starts")
	case depth < maxPathDepth:
		path.Host.Path = p.path(depth + 1)
	default:
		p.fail("paths are nested more than %d deep", maxPathDepth)
	}
	if isSite {
		path.Method, path.Signature = p.member()
	}
	path.Index = int(p.number("a path's index", 0, math.MaxUint16))

	p.skipBlanks()
	steps, length := p.rest, 0
	for step := p.word(); step != ";" && !p.failed(); step = p.word() {
		if step == "" {
			p.expected(`the ";" that ends a path`)
		}
		length = len(steps) - len(p.rest)
	}
	if p.failed() {
		return nil
	}
	path.Steps = strings.TrimRight(steps[:length], " ")

	text := strings.TrimSuffix(start[:len(start)-len(p.rest)], " ")
	known, ok := p.paths[text]
	if !ok {
		known = new(path)
		p.paths[text] = known
	}
	return known
}

func (p *parser) method() Method {
	m := Method{Class: p.class()}
	m.Name, m.Signature = p.member()
	return m
}

// member reads a method's name and signature.
func (p *parser) member() (name, signature string) {
	name = p.name("a method's name")
	// Kotlin and Groovy put spaces in names, and the VM does not quote them.
	if next := p.peek(); next != '(' && next != '"' {
		if more, _, found := strings.Cut(p.rest, " ("); found && !strings.ContainsAny(name+more, "/;()\"\x00") {
			units, _, _ := unescape(more)
			name, p.rest = name+" "+java.FromUnits(units), p.rest[len(more):]
			p.doc.Dialect.Faults.Escapes = true
			p.notef(Unescaped, repairRespell, "a JVM ends the method name %q at its first space", excerpt(name))
		}
	}
	signature = p.name("a method's signature")
	if !p.failed() && !java.IsMethodType(signature) {
		p.ranOut = p.rest == ""
		p.fail("%q is no whole method signature", excerpt(signature))
	}
	return name, signature
}
