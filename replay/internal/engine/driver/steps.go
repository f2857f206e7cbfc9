package driver

import (
	"fmt"
	"strconv"

	"github.com/replay/replay/replay/internal/java"
	"github.com/replay/replay/replay/internal/snapshot"
)

// steps is the text of a plan. The Java source says what each step takes.
type steps struct {
	text  []byte
	count int
	// optional says of the steps to come that the compilation can be the same without them.
	optional    bool
	dispensable map[int]bool // the numbers of such steps, from 1
}

// begin starts a step. Each of its words is then followed by a space.
func (s *steps) begin(name string) *steps {
	if len(s.text) > 0 {
		s.text = append(s.text, '\n')
	}
	s.text = append(append(s.text, name...), ' ')
	if s.count++; s.optional {
		s.dispensable[s.count] = true
	}
	return s
}

func (s *steps) bytes() []byte { return append(s.text, '\n') }

func (s *steps) number(n int64) *steps {
	s.text = append(strconv.AppendInt(s.text, n, 10), ' ')
	return s
}

func (s *steps) integer(n int) *steps               { return s.number(int64(n)) }
func (s *steps) loader(id snapshot.LoaderID) *steps { return s.number(int64(id)) }
func (s *steps) class(id snapshot.ClassID) *steps   { return s.number(int64(id)) }
func (s *steps) method(id snapshot.MethodID) *steps { return s.number(int64(id)) }
func (s *steps) object(id snapshot.ObjectID) *steps { return s.number(int64(id)) }

func (s *steps) flag(on bool) *steps {
	if on {
		return s.number(1)
	}
	return s.number(0)
}

// value writes a reference or a number. A sound snapshot has at most one of the two.
func (s *steps) value(v snapshot.Value) { s.number(int64(v.Object) | v.Bits) }

// word writes text from a case so that it stays one word, whatever it holds.
func (s *steps) word(text snapshot.Name) *steps {
	for _, unit := range java.Units(string(text)) {
		if unit > ' ' && unit <= '~' && unit != '%' {
			s.text = append(s.text, byte(unit))
		} else {
			s.text = fmt.Appendf(s.text, "%%%04x", unit)
		}
	}
	s.text = append(s.text, ' ')
	return s
}
