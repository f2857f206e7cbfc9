package replay

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/replay/replay/replay/internal/java"
)

func (p *parser) staticField() Line {
	f := &StaticField{Class: p.class()}
	p.harmless = f.Class.isBoot()
	f.Name, f.Signature = p.name("a field's name"), p.name("its signature")
	if !p.failed() && !java.Type(f.Signature).Valid() {
		p.fail("%q is no whole field signature", excerpt(f.Signature))
	}
	if p.failed() {
		return f
	}
	switch f.Signature[0] {
	case 'F', 'D':
		f.Value = p.float(f)
	case 'L', '[':
		f.Value = p.reference(f)
	case 'J':
		f.Value.Number = p.inBase(10, "a long", math.MinInt64, math.MaxInt64)
	default:
		f.Value.Number = p.inBase(10, "a number", math.MinInt32, math.MaxInt32)
	}
	if p.peek() == 0 {
		p.skipBlanks()
	}
	return f
}

func (p *parser) float(f *StaticField) Value {
	v, bits := Value{Kind: Double}, 64
	if f.Signature == "F" {
		v.Kind, bits = Float, 32
	}
	before := p.rest
	text := p.word()
	if pattern, err := strconv.ParseInt(text, 10, bits); err == nil {
		v.Number = pattern
		p.doc.Dialect.Faults.FloatBits = true
		if pattern != 0 {
			p.notef(FloatBits, repairRespell,
				"%s is written as its bit pattern, which a JVM reads as the number %s and not as %v",
				f.describe(), text, v.float())
		}
		return v
	}
	value, err := parseFloat(text)
	if err != nil {
		p.rest = before
		p.expected("a number")
	}
	v.Number = int64(math.Float64bits(value))
	if v.Kind == Float {
		v.Number = int64(int32(math.Float32bits(float32(value))))
	}
	return v
}

func (p *parser) reference(f *StaticField) Value {
	isArray := f.Signature[0] == '['
	switch next := p.peek(); {
	case next == 0 && !isArray, isArray && p.accept("-1"):
		p.doc.Dialect.BlankNull = true
		return Value{Kind: Null}
	case p.accept("null"):
		p.notef(NullWord, "leave the line out, so that the field stays null",
			`%s is the word null, which a JVM takes for a class name, a length or the text "null"`, f.describe())
		return Value{Kind: Null}
	case isArray || isDigit(next):
		v := Value{Kind: Array, Number: p.number("an array's length", 0, math.MaxInt32)}
		if p.peek() != 0 || strings.HasPrefix(f.Signature, "[[") {
			v.Class.Name = p.className("the array's class")
		}
		return v
	case next == '"':
		return p.quoted(f)
	}
	return Value{Kind: Instance, Class: Class{Name: p.className("a class")}}
}

// quoted reads a string, with all that a VM's writer does to one.
func (p *parser) quoted(f *StaticField) Value {
	p.skipBlanks()
	text, cut := p.stringText()
	faults := &p.doc.Dialect.Faults
	units, escapes, backslashes := unescape(text)
	quotes := strings.Contains(text, `"`)
	faults.Escapes = faults.Escapes || escapes || backslashes || quotes
	faults.CutStrings = faults.CutStrings || cut

	if p.glued != "" {
		faults.GluedStrings = true
		harmless := p.harmless
		p.harmless = false
		keyword, _, _ := strings.Cut(p.glued, " ")
		p.notef(Glued, "start a new line",
			"a %s record is glued on after the string in %s, so a JVM loses it", keyword, f.describe())
		p.harmless = harmless
	}
	const keep = "keep the text that is there"
	if cut {
		p.notef(LostText, keep, "the string in %s was cut short and has no closing quote", f.describe())
	}
	if escapes && slices.Contains(units, math.MaxUint16) {
		p.notef(LostText, keep,
			`the string in %s holds \uffff, which a VM writes in place of any Latin-1 character above 127`,
			f.describe())
	}
	if escapes {
		p.notef(Escape, repairRespell, `a JVM ends the string in %s at its first \u escape`, f.describe())
	}
	if backslashes {
		p.notef(Unescaped, repairRespell,
			"the string in %s holds a backslash, at which a JVM aborts or reads an escape", f.describe())
	}
	if quotes {
		p.notef(Unescaped, repairRespell, "the string in %s holds a quote, at which a JVM ends it", f.describe())
	}
	return Value{Kind: String, Text: units}
}

// stringText takes the rest of the line and finds the string at its start.
// Quotes inside are not protected, so it ends at the line's last one, or where
// a VM that wrote no line end began its next record.
func (p *parser) stringText() (text string, cut bool) {
	line := p.rest
	p.rest = ""
	trimmed := strings.TrimRight(line, " \t")
	closed := len(trimmed) > 1 && strings.HasSuffix(trimmed, `"`)
	if p.version == 0 || !closed {
		for end := 2; end < len(line); end++ {
			if (line[end-1] == '"' || end == maxPiece) && startsRecord(line[end:]) {
				p.glued = line[end:]
				return strings.TrimSuffix(line[1:end], `"`), line[end-1] != '"'
			}
		}
	}
	if closed {
		return trimmed[1 : len(trimmed)-1], false
	}
	if len(line) != maxPiece && len(line) != maxPiece-len("\n") {
		p.expected("the quote that ends a string")
	}
	return line[1:], true
}

func startsRecord(text string) bool {
	word, _, found := strings.Cut(text[:min(len(text), len("ciInstanceKlass "))], " ")
	return found && isKeyword(word) && word != "version"
}

func (f *StaticField) describe() string { return excerpt(f.Class.String() + "." + f.Name) }

// isBoot reports whether the boot loader defines the class. A replaying JVM runs
// the initializers of such classes, and skips the lines about their statics.
func (c Class) isBoot() bool {
	for c.Path != nil {
		c = c.Path.Host
	}
	return java.PackageOf(c.Name).Has(java.Boot)
}
