package reduce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/replay/replay/replay/internal/anonymize"
	"github.com/replay/replay/replay/internal/casefile"
	"github.com/replay/replay/replay/internal/java"
	"github.com/replay/replay/replay/internal/snapshot"
)

var (
	errNeedsDriver = errors.New("this crash needs a replay file's links, or --engine hotspot was given, and neither " +
		"can be made anonymous: make the case from a core and leave out --engine, or leave out --anonymize")
	errNeedsNames = errors.New("the case no longer crashes once its classes and methods have other names, so " +
		"nothing was written; leave out --anonymize")
)

const secretPart partKind = "strings"

// secrets is the model of a renamed case, whose parts are the texts that it still shows.
type secrets struct {
	in    *inputs
	small *casefile.Case
	names *anonymize.Names
	all   []anonymize.Secret
}

func (secrets) kinds() []partKind { return []partKind{secretPart} }

func (s secrets) groups(kind partKind, gone removed) [][]part {
	return [][]part{gone.among(kind, len(s.all), always)}
}

func (s secrets) namesFor(gone removed) *anonymize.Names {
	return s.names.Sparing(kept(gone, secretPart, s.all))
}

func (s secrets) variant(gone removed) *casefile.Case {
	names, original := s.namesFor(gone), s.small.MainCompilation().Snapshot
	renamed, _ := names.Snapshot(original) // it has been renamed before
	c := withSnapshot(s.small, renamed)
	c.Options = names.Options(c.Options, original)
	if s.in.forHotSpot {
		return withLines(c, s.small.MainCompilation(), original, names, nil)
	}
	return c
}

// anonymize renames a reduced case, and replaces the strings that its crash survives without. Its numbers
// need no such step: those that could be zero are gone.
func (r *reducer) anonymize(
	ctx context.Context, into *Reduction, in *inputs, small *casefile.Case,
) (*casefile.Case, *anonymize.Names, error) {
	original := small.MainCompilation().Snapshot
	names, err := anonymize.New(in.all, original)
	if err != nil {
		return nil, nil, err
	}
	root := original.MethodRef(original.Task.Method)
	r.renamed = [2]string{root.String(), names.Method(root).String()}

	model := secrets{in: in, small: small, names: names, all: names.Secrets()}
	best, err := r.shrink(ctx, wholeOf(model))
	if err != nil {
		return nil, nil, err
	}
	anonymous, names := best.left(), model.namesFor(best.gone)
	if crashes, err := r.crashes(ctx, anonymous); !crashes {
		return nil, nil, cmp.Or(err, errNeedsNames)
	}
	for _, secret := range kept(best.gone, secretPart, model.all) {
		into.Needs = append(into.Needs, secret.String())
	}
	into.Needs = slices.Concat(into.Needs, numbersIn(anonymous.MainCompilation().Snapshot))
	into.Anonymous, into.Names = true, names.Table()
	into.rename = func(options []string) []string { return names.Options(options, original) }
	return anonymous, names, nil
}

// numbersIn names the values computed at run time that a snapshot has, but for those of the JDK's own statics.
func numbersIn(s *snapshot.Snapshot) (numbers []string) {
	add := func(holder snapshot.ClassID, fields ...snapshot.Field) {
		for _, f := range fields {
			if f.Bits != 0 {
				class := java.ClassName(string(s.Class(cmp.Or(f.Class, holder)).Name))
				numbers = append(numbers, fmt.Sprintf("%s.%s = %s", class, f.Name, f.Number()))
			}
		}
	}
	if s.Invocation != nil {
		for i, t := range s.ParameterTypes() {
			if argument := s.Invocation.Arguments[i]; argument.Bits != 0 {
				number := snapshot.Field{Descriptor: snapshot.Name(t), Value: argument.Value}.Number()
				numbers = append(numbers, fmt.Sprintf("%s = %s", s.ArgumentName(i), number))
			}
		}
	}
	for id, class := range s.AllClasses() {
		if class.File != nil {
			add(id, class.Statics...)
		}
	}
	for _, object := range s.Objects {
		add(0, object.Fields...)
		if len(object.Elements) > 0 && object.Elements[0].Object == 0 {
			numbers = append(numbers, fmt.Sprintf("%d elements of an array, %v", len(object.Elements),
				java.Type(s.Class(object.Class).Name)))
		}
	}
	return numbers
}
