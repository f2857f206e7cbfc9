package profile_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/replay/replay/fixtures"
	"github.com/replay/replay/fixtures/jvm"
	"github.com/replay/replay/fixtures/programs"
	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/extract"
	"github.com/replay/replay/replay/internal/profile"
	"github.com/replay/replay/replay/mdo"
)

var jvmciOptions = []string{"-XX:+UnlockExperimentalVMOptions", "-XX:+EnableJVMCI", "-XX:-UseJVMCICompiler"}

// answer is what JVMCI says of one bci, under the keys of our own JSON.
type answer struct {
	BCI              int
	Count            *int
	Taken            *float64
	Switch           []float64
	NullSeen         *bool `json:"null_seen"`
	ExceptionSeen    bool  `json:"exception_seen"`
	Types            []profile.Share
	TypesNotRecorded *float64 `json:"types_not_recorded"`
}

type answers struct {
	Method      string
	Records     []answer
	RangeChecks int `json:"range_checks"`
}

// TestAgainstJVMCI compares every bci of Oracle.java's methods with the VM's own reading.
func TestAgainstJVMCI(t *testing.T) {
	modules := []string{
		"--add-modules", "jdk.internal.vm.ci",
		"--add-exports", "jdk.internal.vm.ci/jdk.vm.ci.meta=ALL-UNNAMED",
		"--add-exports", "jdk.internal.vm.ci/jdk.vm.ci.runtime=ALL-UNNAMED",
	}
	classes := fixtures.Compile(t, fixtures.JDK(t, fixtures.JDK11), programs.Sources, append(modules, "Oracle.java")...)
	for _, c := range []struct{ version, width string }{
		{fixtures.JDK11, "2"}, {fixtures.JDK17, "2"}, {fixtures.JDK21, "2"}, {fixtures.JDK21, "3"},
		{fixtures.JDK25, "2"},
	} {
		t.Run(c.version+" width "+c.width, func(t *testing.T) {
			output := filepath.Join(t.TempDir(), "answers.json")
			crash := fixtures.Crash(t, fixtures.JDK(t, c.version), jvm.Trap{},
				slices.Concat(modules, jvmciOptions, []string{
					"-Xmx32m", "-Xbatch", "-XX:-TieredCompilation", "-XX:TypeProfileLevel=222",
					"-XX:TypeProfileWidth=" + c.width,
					"-XX:CompileCommand=compileonly,Oracle$Subject::trap*", "-cp", classes, "Oracle", output,
				})...)
			text, err := os.ReadFile(output)
			if err != nil {
				t.Fatal(err)
			}
			ours, kinds := map[string]*profile.Method{}, map[string]bool{}
			for _, m := range fromCore(t, crash.Core, profile.Options{Raw: true, NoCode: true}) {
				ours[m.Name] = m
			}
			for line := range strings.Lines(string(text)) {
				var want answers
				if err := json.Unmarshal([]byte(line), &want); err != nil || ours[want.Method] == nil {
					t.Fatalf("no profile for %s: %v", line, err)
				}
				compareAnswers(t, want, ours[want.Method])
				for _, r := range ours[want.Method].Raw {
					kinds[r.Kind] = true
				}
			}
			if len(kinds) != int(mdo.SpeculativeTrap)+1 {
				t.Errorf("the program made only the records %v", slices.Sorted(maps.Keys(kinds)))
			}
			checkWhatJVMCICannotRead(t, ours, c.version == fixtures.JDK25)
		})
	}
}

func compareAnswers(t *testing.T, want answers, m *profile.Method) {
	var read answers
	if text, err := json.Marshal(m); err != nil || json.Unmarshal(text, &read) != nil {
		t.Fatalf("%s does not survive JSON: %v", m.Name, err)
	}
	got := answers{Method: m.Name, Records: make([]answer, len(want.Records))}
	for bci := range got.Records {
		got.Records[bci].BCI = bci
	}
	for _, r := range read.Records {
		got.Records[r.BCI] = r
	}
	if slices.ContainsFunc(m.Records, func(r profile.Record) bool { return r.ExceptionSeen == nil }) {
		t.Errorf("%s: this VM notes exceptions, yet a record does not say whether it saw one", m.Name)
	}
	for _, trap := range m.Traps {
		if trap.Reason == "range_check" {
			got.RangeChecks = trap.Count
		}
	}
	byName := cmpopts.SortSlices(func(a, b profile.Share) bool { return a.Name < b.Name })
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-9), byName); diff != "" {
		t.Errorf("%s (-JVMCI +ours):\n%s", m.Name, diff)
	}
}

// checkWhatJVMCICannotRead takes the right values from what the program does.
func checkWhatJVMCICannotRead(t *testing.T, ours map[string]*profile.Method, hasHandlers bool) {
	const subject = "Oracle$Subject::"
	last := func(name string) profile.Record { return ours[name].Records[len(ours[name].Records)-1] }

	call, label := last(subject+"casts"), profile.Value{Slot: 1, Type: "java.lang.String", NullSeen: true}
	for _, r := range ours[subject+"casts"].Records {
		if r.Kind == "call-types" {
			call = r
		}
	}
	equal(t, "arguments", call.Arguments, []profile.Value{{Conflict: true}, label})
	equal(t, "result", call.Return, &profile.Value{Type: label.Type, NullSeen: true})
	equal(t, "parameters", ours[subject+"keep"].Parameters, []profile.Value{{Conflict: true}, label})

	ret := last("Subroutines::run")
	slices.SortFunc(ret.Targets, func(a, b profile.Target) int { return a.BCI - b.BCI })
	if len(ret.Targets) != 2 || ret.Targets[0].BCI != 7 || ret.Targets[1].BCI != 11 ||
		ret.Targets[0].Count <= ret.Targets[1].Count {
		t.Errorf("ret went to %v", ret.Targets)
	}

	equal(t, "speculation", ours[subject+"trapPolluted"].Speculations,
		[]profile.Speculation{{BCI: 1, Method: subject + "trapOnSpeculation", Trap: "class_check"}})
	trapped := ours[subject+"trapOnBranchAndIndex"]
	equal(t, "traps", []any{trapped.Records[0].Trap, last(trapped.Name).Trap, trapped.Decompiles},
		[]any{"unstable_if", "range_check", 2})
	if hasHandlers {
		var entered []bool
		for _, handler := range ours[subject+"exceptions"].Handlers {
			entered = append(entered, handler.Entered)
		}
		equal(t, "handlers entered", slices.Compact(entered), []bool{true, false})
	}
}

// With method rows, JDK 11 crashes by itself in a compiler thread, and again as it writes its replay file.
// Its interpreter overruns the record of a type check, so the thresholds are raised to let the JDK start.
func TestMethodRowsOfJDK11(t *testing.T) {
	jdk := fixtures.JDK(t, fixtures.JDK11)
	classes := fixtures.Compile(t, jdk, programs.Sources, programs.Tariff+".java")
	crash := fixtures.Crash(t, jdk, jvm.Trap{}, fixtures.TariffArgs(classes, slices.Concat(jvmciOptions,
		[]string{"-XX:MethodProfileWidth=2", "-XX:-TieredCompilation", "-XX:CompileThresholdScaling=100"})...)...)

	// The calls in price come before its first type check, so their rows are sound.
	price := fromCore(t, crash.Core, profile.Options{})[0]
	calls := slices.DeleteFunc(slices.Clone(price.Records), func(r profile.Record) bool { return r.Methods == nil })
	if price.Name != programs.HotMethod || len(calls) < 2 {
		t.Fatalf("no method rows in %+v", price)
	}
	// Of three weights, one each is a Letter's, a Box's and a Crate's. No volume is a Crate's.
	weight, third := calls[0], cmpopts.EquateApprox(0, 1e-4)
	equal(t, "shares of weight", []float64{weight.Methods[0].Probability, weight.Methods[1].Probability,
		*weight.MethodsNotRecorded}, []float64{1. / 3, 1. / 3, 1. / 3}, third)
	for i, row := range weight.Methods {
		equal(t, "method beside its receiver", row.Name, weight.Types[i].Name+"::weight")
	}
	equal(t, "volume", calls[1].Methods, []profile.Share{{Name: "Tariff$Parcel::volume", Probability: 1}})

	doc := extracted(t, crash.Core, extract.Options{})
	equal(t, "problems of the extracted file", doc.Check(nil), []replay.Problem(nil))
	equal(t, "inferred width", doc.InferLayout().Shape.MethodProfileWidth, 2)
	equal(t, "records of the extracted file", len(fromFile(t, doc, profile.Options{})[0].Records), len(price.Records))
}
