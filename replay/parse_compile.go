package replay

import (
	"fmt"
	"strings"
)

// compile keeps the line even if its inline list breaks off, as it often does:
// the VM writes it last, from the crashed compiler's own memory.
func (p *parser) compile() *Compile {
	c := &Compile{Method: p.method(), EntryBCI: int(p.int32("the entry bci")), Level: int(p.int32("the level"))}
	p.skipBlanks()
	if p.failed() || p.rest == "" {
		return c
	}
	n := p.length("inline")
	c.Inline = make([]InlineNode, 0, p.room(n, len(" 0 0 A a ()V")))
	for len(c.Inline) < n && !p.failed() {
		if node := p.inlineNode(); !p.failed() {
			c.Inline = append(c.Inline, node)
		}
	}
	if p.peek() != 0 {
		p.expected("the end of the line")
	}
	if p.failed() {
		p.failure = fmt.Sprintf("after %d of %d inlined methods, %s", len(c.Inline), n, p.failure)
		p.noteFailure(c.Keyword(), "keep the inlined methods that are whole")
		p.scanner = scanner{}
		if len(c.Inline) == 0 {
			c.Inline = nil
		}
	}
	return c
}

func (p *parser) inlineNode() InlineNode {
	node := InlineNode{Depth: int(p.int32("an inlined method's depth")), BCI: int(p.int32("its bci"))}
	p.skipBlanks()
	hasFlag := strings.HasPrefix(p.rest, "0 ") || strings.HasPrefix(p.rest, "1 ")
	if hasFlag {
		node.Late = p.flag("0 or 1 for late")
	}
	node.Method = p.method()
	if !p.failed() {
		p.doc.Dialect.LateFlag = p.doc.Dialect.LateFlag || hasFlag
		if hasFlag != (p.version >= 2) {
			p.notef(BadCompile, "",
				`the inline list is not in the form of version %d: `+
					`only after a line "version 2" does each call have a late flag`, p.version)
		}
	}
	return node
}
