package layout

import (
	"errors"
	"fmt"
	"strings"

	"github.com/replay/replay/core"
)

// failure is the panic that [Try] catches. Any other panic is a bug and stays loud.
type failure struct{ err error }

// Fail abandons the walk in progress: the nearest [Try] returns err.
func Fail(err error) { panic(failure{err}) }

// Failf is [Fail] with a formatted error.
func Failf(format string, args ...any) { Fail(fmt.Errorf(format, args...)) }

// Try runs walk and returns the error of the read that ended it, if one did. That includes
// the error of [core.Guard]. It does not reach across goroutines.
func Try(walk func()) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r.err
		default:
			panic(r)
		}
	}()
	return core.Guard(walk)
}

// Get is [Try] for a walk that yields a value.
func Get[T any](walk func() T) (value T, err error) {
	err = Try(func() { value = walk() })
	return value, err
}

// IsAbsent reports whether an error is for memory that the process had and the dump lacks.
func IsAbsent(err error) bool {
	fault, ok := errors.AsType[*core.Fault](err)
	return ok && fault.Reason != core.Unmapped
}

const layoutAdvice = "give the right value in a --layout file (`replay types --json` writes one to start from)"

// UnknownError says that the database lacks a type, a field or a constant.
type UnknownError struct {
	Name string
	// From lists the fields, all unknown too, from which the built-in data would have placed it.
	From []string
}

func (e *UnknownError) Error() string {
	name := e.Name
	if len(e.From) > 0 {
		name += " (nor " + strings.Join(e.From, " or ") + ", which would place it)"
	}
	return fmt.Sprintf("this VM does not describe %s and no built-in layout covers it; %s", name, layoutAdvice)
}

// CheckError says that a field does not hold what it must. If the field's
// origin is [FromVM] the memory is damaged; otherwise its offset is suspect too.
type CheckError struct {
	Field  string // as "Type::field"
	Offset int64
	Origin Origin
	Detail string
}

func (e *CheckError) Error() string {
	if e.Origin == FromVM {
		return fmt.Sprintf("%s is damaged: %s", e.Field, e.Detail)
	}
	return fmt.Sprintf("the layout of %s (offset %d, %s) fails its self-check: %s. "+
		"Unless the dump is damaged, this build keeps the field elsewhere; %s",
		e.Field, e.Offset, e.Origin, e.Detail, layoutAdvice)
}
