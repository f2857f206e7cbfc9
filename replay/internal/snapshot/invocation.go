package snapshot

import (
	"errors"
	"fmt"
	"slices"

	"github.com/replay/replay/replay/internal/java"
)

// The limits on the application's data. What is nearest to the arguments is taken first.
const (
	MostObjects = 50_000
	MostValues  = 250_000 // that are not zero or null
)

// Invocation is a call of the compiled method. A snapshot that has one also has the application's data that
// the call can reach, and the code of every method of its classes.
type Invocation struct {
	Arguments []Argument `json:"arguments"` // the receiver first, if there is one
	// Cut says that some of the data was left out, and reads as null or zero.
	Cut bool `json:"cut,omitempty"`
	// Native says that the call may use an address outside the Java heap, which means nothing in another process.
	Native bool `json:"native,omitempty"`
}

// Argument is the value of one parameter.
type Argument struct {
	Value
	Source Source `json:"source"`
}

// Source is where the value of an argument was taken from.
type Source string

// The sources. All but the first are guesses.
const (
	FromCaller   Source = "caller"   // the interpreted caller still had it
	FromVariable Source = "variable" // the same place, which the method may have written to
	FromFrame    Source = "frame"    // something of the right type in a register or on the stack
	FromNowhere  Source = "nowhere"  // zero, null or a blank object
)

// IsGuessed reports whether anything that the call runs on may differ from the original.
func (i *Invocation) IsGuessed() bool {
	return i.Cut || slices.ContainsFunc(i.Arguments, func(a Argument) bool { return a.Source != FromCaller })
}

// ParameterTypes returns those of the invocation's arguments, that of a receiver first. The snapshot must be sound.
func (s *Snapshot) ParameterTypes() []java.Type {
	method := s.Method(s.Task.Method)
	declared, _ := java.ParseMethodType(string(method.Descriptor))
	if len(s.Invocation.Arguments) > len(declared.Parameters) {
		return append([]java.Type{java.TypeOf(string(s.Class(method.Class).Name))}, declared.Parameters...)
	}
	return declared.Parameters
}

// ArgumentName returns "this" or, for instance, "argument 1".
func (s *Snapshot) ArgumentName(index int) string {
	declared, _ := java.ParseMethodType(string(s.Method(s.Task.Method).Descriptor))
	if number := index + 1 - (len(s.Invocation.Arguments) - len(declared.Parameters)); number > 0 {
		return fmt.Sprint("argument ", number)
	}
	return "this"
}

func (s *Snapshot) checkInvocation() error {
	if s.Invocation == nil {
		return nil
	}
	types := s.ParameterTypes()
	if !java.IsMethodType(string(s.Method(s.Task.Method).Descriptor)) || len(types) != len(s.Invocation.Arguments) {
		return errors.New("the call does not have an argument for each parameter")
	}
	for i, argument := range s.Invocation.Arguments {
		if types[i].IsReference() && argument.Bits != 0 || !types[i].IsReference() && argument.Object != 0 {
			return errors.New("an argument of the call is of another type")
		}
	}
	return nil
}
