package replay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Difference is one thing that two files do not say alike.
type Difference struct {
	Keyword string `json:"keyword"`        // of the line, or "inline" for a call in the inline tree
	Subject string `json:"subject"`        // the class, field or method
	Part    string `json:"part,omitempty"` // such as "bci 12" in a profile
	A       string `json:"a,omitempty"`    // what the first file says; empty if it says nothing
	B       string `json:"b,omitempty"`
}

// Compare returns the differences in meaning between two files, the compilation
// first. It ignores addresses, comments, spelling, and the order of lines, of
// inlined calls and of a profile's rows. Lines that could not be read are
// compared as text.
func Compare(a, b *Document) []Difference {
	calls := map[call]int{}
	saidA, saidB := statementsOf(a, calls), statementsOf(b, calls)
	for t, statements := range saidA {
		if slices.EqualFunc(statements, saidB[t], func(a, b statement) bool { return a.text == b.text }) {
			delete(saidA, t)
			delete(saidB, t)
		}
	}
	var differences []Difference
	for _, topic := range unionKeys(saidA, saidB, compareTopics) {
		onlyA, onlyB := withoutCommon(saidA[topic], saidB[topic])
		for i := range max(len(onlyA), len(onlyB)) {
			d := Difference{Keyword: topic.keyword, Subject: topic.subject}
			switch {
			case i >= len(onlyA):
				d.B = onlyB[i].summary
			case i >= len(onlyB):
				d.A = onlyA[i].summary
			default:
				differences = appendParts(differences, d, onlyA[i], onlyB[i])
				continue
			}
			differences = append(differences, d)
		}
	}
	return differences
}

// topic is what a fact is about. Hidden classes can share one.
type topic struct {
	keyword, subject string
	call             int // tells apart inlined calls that are described alike
}

// fact is what a file says of a topic, in words that hold no address.
type fact struct {
	summary string
	parts   map[part]string
}

// part is a place within a fact: a name and, to sort by, a number.
type part struct {
	name   string
	number int
}

func compareTopics(a, b topic) int {
	order := []string{
		"compile", "inline", "ciMethodData", "ciMethod", "staticfield", "ciInstanceKlass",
		"JvmtiExport", "version", "unreadable", "instanceKlass",
	}
	if a.keyword != b.keyword {
		return slices.Index(order, a.keyword) - slices.Index(order, b.keyword)
	}
	return cmp.Or(a.call-b.call, strings.Compare(a.subject, b.subject))
}

func compareParts(a, b part) int { return cmp.Or(strings.Compare(a.name, b.name), a.number-b.number) }

func (p part) String() string {
	if p.number < 0 {
		return p.name
	}
	return p.name + " " + strconv.Itoa(p.number)
}

func unionKeys[K comparable, V any](a, b map[K]V, order func(K, K) int) []K {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.SortFunc(keys, order)
	return slices.Compact(keys)
}

// withoutCommon removes the facts that both sides state, and repeats of any.
func withoutCommon(a, b []statement) (onlyA, onlyB []fact) {
	if len(a) == 1 && len(b) == 1 { // the usual case, which comparing their parts settles
		return []fact{a[0].fact()}, []fact{b[0].fact()}
	}
	byText := func(statements []statement) map[string]fact {
		set := make(map[string]fact, len(statements))
		for _, s := range statements {
			f := s.fact()
			set[fmt.Sprint(f.summary, f.parts)] = f // fmt sorts a map
		}
		return set
	}
	setA, setB := byText(a), byText(b)
	for _, text := range unionKeys(setA, setB, strings.Compare) {
		factA, inA := setA[text]
		factB, inB := setB[text]
		if !inB {
			onlyA = append(onlyA, factA)
		} else if !inA {
			onlyB = append(onlyB, factB)
		}
	}
	return onlyA, onlyB
}

func appendParts(differences []Difference, d Difference, a, b fact) []Difference {
	d.A, d.B = a.summary, b.summary
	if d.A != d.B {
		differences = append(differences, d)
	}
	if maps.Equal(a.parts, b.parts) {
		return differences
	}
	for _, p := range unionKeys(a.parts, b.parts, compareParts) {
		d.Part, d.A, d.B = p.String(), a.parts[p], b.parts[p]
		if d.A != d.B {
			differences = append(differences, d)
		}
	}
	return differences
}
