package replay

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
)

// call is a node of an inline tree, identified by the way to it from the root.
type call struct {
	caller, bci int
	method      string
}

// factsOf restates a document for comparing. Calls are numbered in a table that
// both documents share.
func factsOf(doc *Document, calls map[call]int) map[topic][]fact {
	facts := make(map[topic][]fact, len(doc.Lines))
	add := func(t topic, f fact) { facts[t] = append(facts[t], f) }
	layout := doc.InferLayout()
	for _, line := range doc.Lines {
		t := topic{keyword: line.Keyword()}
		var f fact
		switch l := line.(type) {
		case *Comment:
			continue
		case *Version:
			t.subject, f.summary = "format", strconv.Itoa(l.Number)
		case *JvmtiExport:
			t.subject, f.summary = l.Name, strconv.Itoa(l.Value)
		case *InstanceKlass:
			if l.Unnamed {
				continue
			}
			t.subject, f.summary = l.Class.lasting(), "loaded"
		case *ClassState:
			t.subject, f = l.Class.lasting(), l.fact()
		case *StaticField:
			t.subject, f = l.Class.lasting()+"."+l.Name, l.fact()
		case *MethodState:
			t.subject, f = l.Method.lasting(), l.fact()
		case *MethodData:
			t.subject, f = l.Method.lasting(), l.fact(layout)
		case *Compile:
			t.subject, f.summary = l.Method.lasting(), fmt.Sprintf("level %d, entry bci %d", l.Level, l.EntryBCI)
			l.addCalls(calls, add)
		}
		add(t, f)
	}
	for _, unread := range doc.unread {
		add(topic{keyword: "unreadable", subject: excerpt(unread.text)}, fact{"present", map[part]string{{"text", -1}: unread.text}})
	}
	return facts
}

// lasting names a class in a way that holds from one run to the next.
func (c Class) lasting() string {
	if c.Path != nil {
		c.Name = ""
	} else if stem, _, hidden := CutAddress(c.Name); hidden {
		c.Name = stem + " (hidden)"
	}
	return c.String()
}

func (m Method) lasting() string { return m.Class.lasting() + "::" + m.Name + m.Signature }

func (c *Compile) addCalls(calls map[call]int, add func(topic, fact)) {
	type frame struct {
		depth, number int
		method        Method
	}
	stack := []frame{{depth: math.MinInt, method: c.Method}}
	for _, node := range c.Inline {
		for stack[len(stack)-1].depth >= node.Depth {
			stack = stack[:len(stack)-1]
		}
		caller := stack[len(stack)-1]
		key := call{caller.number, node.BCI, node.Method.lasting()}
		if calls[key] == 0 {
			calls[key] = len(calls) + 1
		}
		stack = append(stack, frame{node.Depth, calls[key], node.Method})

		subject, summary := key.method, "root of the inline tree"
		if node.Depth > 0 {
			subject = fmt.Sprintf("%s at bci %d of %s::%s, depth %d", key.method, node.BCI, caller.method.Class.lasting(), caller.method.Name, node.Depth)
			summary = "inlined"
		}
		if node.Late {
			summary += " late"
		}
		add(topic{"inline", subject, calls[key]}, fact{summary: summary})
	}
}

func (c *ClassState) fact() fact {
	f := fact{fmt.Sprintf("linked %t, initialized %t, %d constants", c.Linked, c.Initialized, len(c.Tags)+1), map[part]string{}}
	// Most tags are Utf8, which leaves little to store and compare.
	const utf8, class, unresolvedClass = 1, 7, 100
	for i, tag := range c.Tags {
		switch at := (part{"constant", i + 1}); tag {
		case utf8:
		case class:
			f.parts[at] = "resolved class"
		case unresolvedClass:
			f.parts[at] = "unresolved class"
		default:
			f.parts[at] = "tag " + strconv.Itoa(int(tag))
		}
	}
	return f
}

func (f *StaticField) fact() fact {
	var text string
	switch v := f.Value; v.Kind {
	case Integer:
		text = strconv.FormatInt(v.Number, 10)
	case Float, Double:
		text = fmt.Sprint(v.float())
	case Null:
		text = "null"
	case String:
		if text = strconv.Quote(string(utf16.Decode(v.Text))); strings.Contains(text, "\ufffd") {
			text = fmt.Sprintf("%s %x", text, v.Text) // lone surrogates all decode alike
		}
	case Array:
		text = strings.TrimSpace(fmt.Sprintf("%d elements %s", v.Number, v.Class.lasting()))
	case Instance:
		text = "instance of " + v.Class.lasting()
	}
	return fact{text, map[part]string{{"type", -1}: f.Signature}}
}

func (m *MethodState) fact() fact {
	number := func(n int32) string { return strconv.Itoa(int(n)) }
	return fact{"present", map[part]string{
		{"invocation counter", -1}:      number(m.InvocationCounter),
		{"backedge counter", -1}:        number(m.BackedgeCounter),
		{"interpreter invocations", -1}: number(m.InterpreterInvocations),
		{"interpreter throwouts", -1}:   number(m.InterpreterThrowouts),
		{"instructions size", -1}:       number(m.InstructionsSize),
	}}
}
