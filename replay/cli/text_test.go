package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/replay/replay/fixtures"
	"github.com/replay/replay/fixtures/programs"
)

func textFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "replay.log")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantPhrases(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("no %q in:\n%s", phrase, text)
		}
	}
}

func TestCheckAndDiffOnOurOwnFiles(t *testing.T) {
	for _, version := range fixtures.Versions() {
		dir := filepath.Join(t.TempDir(), "case")
		if _, _, status := typed(t, "extract", fixtures.Core(t, version), "-o", dir); status != statusWhole {
			t.Fatalf("JDK %s: no case", version)
		}
		ours, _ := filepath.Glob(filepath.Join(dir, "replay_*.log"))
		listing(t, statusWhole, "check", ours[0])

		exact, _ := listing(t, statusWhole, "extract", fixtures.Core(t, version), "--exact", "-o", "-")
		if out, _ := listing(t, statusWhole, "diff", textFile(t, exact), fixtures.Replay(t, version)); out != "" {
			t.Error(out)
		}
		out, _ := listing(t, statusNegative, "diff", fixtures.Replay(t, version), ours[0])
		wantPhrases(t, out, "staticfield Tariff.PASSWORD", `"`+programs.Password+`"`)
	}
}

func TestCheckFix(t *testing.T) {
	input := textFile(t, "staticfield A F F 1069547520\ncompile p/A run ()V 12 4\n")
	out, _ := listing(t, statusNegative, "check", input, "--json")
	wantPhrases(t, out, `"staticfield":1`, `"ciMethod":0`, `"method":"p.A::run"`, `"bci":12`, `"level":4`,
		`"problems":[{"line":1,`, `"message":"A.F `)

	fixed := filepath.Join(t.TempDir(), "fixed.log")
	listing(t, statusWhole, "check", input, "--fix", "-o", fixed)
	out, _ = listing(t, statusWhole, "check", fixed, "--json")
	wantPhrases(t, out, `"problems":[]`)
	listing(t, statusWhole, "diff", input, fixed)

	listing(t, statusCannotRun, "check", input, "--fix")
	listing(t, statusCannotRun, "check", input, "--fix", "-o", input, "--force")
	listing(t, statusCannotRun, "check", input, "--fix", "-o", textFile(t, "other"))
	listing(t, statusCannotRun, "check", fixtures.Core(t, fixtures.JDK21))
	out, _ = listing(t, statusNegative, "check", textFile(t, "version 2\n"), "--json")
	wantPhrases(t, out, `"compile":null`)
}

func TestProfileOfACore(t *testing.T) {
	path := fixtures.Core(t, fixtures.JDK25)
	out, _ := listing(t, statusWhole, "profile", path)
	wantPhrases(t, out, "Tariff::price(", "invokeinterface Tariff$Parcel.weight:()J  <- megamorphic",
		"33.3% other types", "handler entered")
	out, _ = listing(t, statusWhole, "profile", path, "--raw")
	wantPhrases(t, out, "argument-info", "=Tariff$Box")

	out, _ = listing(t, statusWhole, "profile", path, "--json")
	var first struct {
		Method  string
		Records []map[string]any
	}
	err := json.NewDecoder(strings.NewReader(out)).Decode(&first)
	if err != nil || first.Method != "Tariff::price" || first.Records[0]["taken"] == nil {
		t.Errorf("%v in %+v", err, first)
	}
}

func TestProfileOfAFile(t *testing.T) {
	path := fixtures.Replay(t, fixtures.JDK21)
	out, _ := listing(t, statusWhole, "profile", path, "--top", "1")
	if rows := strings.Count(out, "::"); rows != 1 {
		t.Errorf("%d methods in:\n%s", rows, out)
	}
	_, diagnostics := listing(t, statusNegative, "profile", path, "--method", "Tariff::prize")
	wantPhrases(t, diagnostics, "Tariff::price")

	// Nothing here shows the word size; one method is damaged, and one name would drive a terminal.
	out, _ = listing(t, statusNegative, "profile", textFile(t,
		"ciMethodData A \x1b[2Jb ()V 2 9 orig 0 data 2 0x10002 0x9 oops 0\n"+
			"ciMethodData A c ()V 2 9 orig 0 data 1 0x63 oops 0\n"))
	wantPhrases(t, out, "ambiguous", "32-bit cells", `A::\x1b[2Jb`, "counter",
		"ends at a damaged profile record at cell 0")
}

func TestMethodOnAPackedCore(t *testing.T) {
	dump := fixtures.Core(t, fixtures.JDK21)
	out, _ := listing(t, statusWhole, "profile", dump, "--method", programs.HotMethod)
	if !strings.Contains(out, "Tariff::price(") || strings.Contains(out, "Tariff::checked(") {
		t.Errorf("got other methods than the one asked for:\n%s", out)
	}
	_, errs := listing(t, statusNegative, "profile", dump, "--method", "Tariff::prise")
	wantPhrases(t, errs, programs.HotMethod, "whole core")
	_, errs = listing(t, statusNegative, "extract", dump, "--method", programs.HotMethod, "-o", "-")
	wantPhrases(t, errs, "whole core")
}

func TestMessagesNameTheCause(t *testing.T) {
	const sound = "ciMethodData A a ()V 2 9 orig 0 data 2 0x10002 0x9 oops 0\n"
	const cut = "ciMethodData A b ()V 2 9 orig 0 data 2 0x1"
	for _, c := range []struct {
		args       []string
		text, says string
		status     int
	}{
		{[]string{"check"}, "\x7fELF\x02\x01\x01\x00", "replay extract", statusCannotRun},
		{[]string{"check"}, "\x1f\x8b\x08\x00", "decompress", statusCannotRun},
		{[]string{"check"}, "v\x00e\x00r\x00", "UTF-16", statusCannotRun},
		{[]string{"profile"}, "version 2\n", "cut off", statusNegative},
		{[]string{"profile"}, sound, "may lack profiles", statusWhole},
		{[]string{"profile", "--method", "A::b"}, sound + cut, "could not be read: line 2", statusNegative},
	} {
		out, diagnostics := listing(t, c.status, append(c.args, textFile(t, c.text))...)
		wantPhrases(t, out+diagnostics, c.says)
	}
}
