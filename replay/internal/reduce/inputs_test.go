package reduce

import (
	"bytes"
	"context"
	"regexp"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/replay/replay/fixtures"
	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/anonymize"
	"github.com/replay/replay/replay/internal/casefile"
	"github.com/replay/replay/replay/internal/engine/inlining"
	"github.com/replay/replay/replay/internal/java/classfile"
	"github.com/replay/replay/replay/internal/snapshot"
)

func tariff(t *testing.T) *inputs {
	t.Helper()
	c, err := casefile.Read(fixtures.Path(t, "stored/2/case"))
	check(t, err)
	s := c.MainCompilation().Snapshot
	in, err := inputsOf(c, s, inlining.TreeOf(s.Compile()))
	check(t, err)
	return in
}

func TestWhateverGoesTheRestIsSound(t *testing.T) {
	in := tariff(t)
	rapid.Check(t, func(t *rapid.T) {
		s := wholeOf(in)
		for _, kind := range rapid.SliceOfN(rapid.SampledFrom(in.kinds()), 1, 4).Draw(t, "kinds") {
			if parts := s.parts(kind); len(parts) > 0 {
				s = s.without(rapid.SliceOfN(rapid.SampledFrom(parts), 1, 20).Draw(t, "parts"))
			}
		}
		left := s.left().MainCompilation().Snapshot
		if err := left.Validate(); err != nil {
			t.Fatal(err)
		}
		for _, class := range left.Classes {
			if class.File == nil {
				continue
			}
			file, err := classfile.Parse(class.File)
			if err != nil || len(file.Interfaces) != len(class.Supertypes)-1 {
				t.Fatalf("%s does not have the supertypes of its file: %v", class.Name, err)
			}
		}
	})
}

// needing shrinks the case for a crash that needs the code of one method, the profile of the root and an array.
func needing(t *testing.T, in *inputs) (small *casefile.Case, replays int) {
	t.Helper()
	s := shrinker{best: wholeOf(in), workers: 1, progress: func(partKind, int) {}}
	s.crashes = func(_ context.Context, c *casefile.Case) (bool, error) {
		replays++
		s := c.MainCompilation().Snapshot
		return s.Method(s.Task.Method).Profile != nil &&
			slices.ContainsFunc(s.Methods, func(m snapshot.Method) bool { return m.Name == "checked" }) &&
			slices.ContainsFunc(s.Objects, func(o snapshot.Object) bool { return o.Kind == snapshot.Array }), nil
	}
	check(t, s.shrink(t.Context()))
	return s.best.left(), replays
}

func TestOnlyWhatIsNeededIsLeftOfAClass(t *testing.T) {
	small, replays := needing(t, tariff(t))
	s := small.MainCompilation().Snapshot
	files := small.ClassFiles()
	if len(s.Methods) != 2 || len(s.Objects) != 1 || len(files) != 1 || len(small.Options) != 0 || replays > 80 {
		t.Fatalf("%d methods, %d objects, %d classes and %q, after %d replays", len(s.Methods), len(s.Objects),
			len(files), small.Options, replays)
	}
	wanted := map[string]bool{"checked": true, "BANDS": true, "sweep": false, "PASSWORD": false, ".java": false}
	for text, want := range wanted {
		if bytes.Contains(files[0], []byte(text)) != want {
			t.Errorf("the class has %s: want %v", text, want)
		}
	}
}

func TestAnAnonymousCaseHasNoNameInAnyPart(t *testing.T) {
	in := tariff(t)
	in.forHotSpot = true
	whole := wholeOf(in).left()
	whole.Options = []string{"-XX:CompileCommand=dontinline,Tariff::ch*", "-XX:CompileOnly=Tariff::price", "-Xcomp"}
	original := whole.MainCompilation().Snapshot
	names, err := anonymize.New(in.all, original)
	check(t, err)
	model := secrets{in: in, small: whole, names: names, all: names.Secrets()}
	hidden := wholeOf(model).without(wholeOf(model).parts(secretPart))
	c := hidden.left()

	s := c.MainCompilation().Snapshot
	check(t, s.Validate())
	shown := append(c.ClassFiles(), c.MainCompilation().Text())
	for id, method := range s.AllMethods() {
		shown = append(shown, []byte(s.MethodRef(id).String()+string(method.Descriptor)))
	}
	ours := regexp.MustCompile(`Tariff|Parcel|Letter|Crate|price|weight|volume|surcharge|BANDS|lambda\$|standard`)
	if found := ours.FindAll(bytes.Join(shown, nil), 5); found != nil {
		t.Errorf("it holds %q", found)
	}
	if !bytes.Contains(bytes.Join(c.ClassFiles(), nil), []byte("applyAsLong")) {
		t.Error("a method that implements the JDK's must keep its name")
	}
	document, err := replay.Read(bytes.NewReader(c.MainCompilation().Text()))
	check(t, err)
	equal(t, "C1::m1", document.Compile().Method.String())
	if n := len(document.Compile().Inline); n < 5 {
		t.Errorf("the inline tree has only %d nodes", n)
	}
	if !regexp.MustCompile(`^-XX:CompileCommand=dontinline,C1::m\d+$`).MatchString(c.Options[0]) {
		t.Errorf("the options are %q", c.Options)
	}
	equal(t, []string{"-XX:CompileCommand=compileonly,C1::m1", "-Xcomp", noVerifying}, c.Options[1:])
	for _, spelling := range []string{",Tariff.price,9", " Tariff.pri* 9", " Tariff price 9", ",*riff::price ([L* 9"} {
		const limit = "-XX:CompileCommand=MaxNodeLimit"
		equal(t, []string{limit + ",C1::m1,9"}, names.Options([]string{limit + spelling}, original))
	}
	if table := names.Table(); !slices.Contains(table, anonymize.Row{Kind: "method", New: "m1", Old: "price"}) {
		t.Errorf("the table is %v", table)
	}
}
