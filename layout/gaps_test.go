package layout

import (
	"errors"
	"slices"
	"testing"

	"github.com/replay/replay/core"
)

func failing(err error) func() { return func() { Fail(err) } }

func TestGapsCountByPartAndNeverHideAnUnknownName(t *testing.T) {
	cut, unknown := &core.Fault{Reason: core.CutShort}, &UnknownError{Name: "Klass::_name"}
	var gaps Gaps
	if !gaps.Attempt("methods", func() {}) || gaps.Attempt("classes", failing(cut)) {
		t.Error("Attempt misreports its walk")
	}
	gaps.Attempt("methods", failing(cut))
	gaps.Attempt("methods", failing(unknown))
	gaps.Attempt("methods", failing(cut))
	gaps.Attempt("flags", func() {})
	want := []Gap{
		{Part: "classes", Cause: cut, Failed: 1, Tried: 1},
		{Part: "methods", Cause: unknown, Failed: 3, Tried: 4},
	}
	if got := gaps.List(); !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if gaps.Of("flags").Cause != nil || gaps.Of("other").Cause != nil || !IsAbsent(gaps.Of("classes")) {
		t.Error("Of gives the wrong cause")
	}
	strict := Gaps{StopAtUnknown: true}
	if err := Try(func() { strict.Attempt("methods", failing(unknown)) }); !errors.Is(err, unknown) {
		t.Errorf("a strict collector gave %v", err)
	}
}

func TestAWrongOffsetIsToldFromDamage(t *testing.T) {
	for _, c := range []struct {
		origin Origin
		failed int
		wrong  bool
	}{{BuiltIn, 2, false}, {BuiltIn, 3, true}, {FromVM, 20, false}} {
		var gaps Gaps
		for i := range 20 {
			var err error
			if i < c.failed {
				err = &CheckError{Origin: c.origin}
			}
			gaps.Note("methods", err)
		}
		if err := gaps.WrongOffset(); (err != nil) != c.wrong {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestOptionalForgivesOnlyAbsentMemory(t *testing.T) {
	if !Optional(func() {}) || Optional(func() { Failf("a field: %w", &core.Fault{Reason: core.NotKept}) }) {
		t.Error("Optional misreports its walk")
	}
	for _, loud := range []error{&UnknownError{}, &CheckError{}, errors.New("a loop")} {
		if err := Try(func() { Optional(failing(loud)) }); !errors.Is(err, loud) {
			t.Errorf("%T was forgiven", loud)
		}
	}
}
