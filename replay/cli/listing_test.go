package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/replay/replay/fixtures/standin"
)

// listing runs a command that must end with a status.
func listing(t *testing.T, status int, args ...string) (stdout, stderr string) {
	t.Helper()
	stdout, stderr, got := typed(t, args...)
	if got != status {
		t.Fatalf("replay %q: exit status %d, want %d\n%s%s", args, got, status, stdout, stderr)
	}
	return stdout, stderr
}

// firstDescription returns the address and the text of the first trace of a Dalvik stand-in.
func firstDescription(t *testing.T, name string) (address, text string) {
	t.Helper()
	text = regexp.MustCompile(`(?s)=.*?-\n`).FindString(standin.Read(t, name+".truth"))
	return regexp.MustCompile(`0x\w+`).FindString(text), text
}

func TestCountersAndTraces(t *testing.T) {
	dart, dalvik := standin.Core(t, "dart-1.22"), standin.Core(t, "dalvik-4.4")
	site := strings.Split(standin.Read(t, "dart-1.22.truth"), "\t")[1]
	address, _ := firstDescription(t, "dalvik-4.4")
	for _, c := range []struct {
		args           []string
		status         int
		stdout, stderr string
	}{
		{[]string{"counters", dart}, 0, "is in main+0x18", ""},
		{[]string{"counters", dart, "--json"}, 0, `"overflowed":true`, "Dart 1.22: 23 edge counters"},
		{[]string{"counters", dart, "--at", site}, 0, "8ee8000f  lw t0,15(s7)", ""},
		{[]string{"counters", dart, "--at", site, "--json"}, 0, `"count":1,`, ""},
		{[]string{"counters", dart, "--at", "10410018"}, 1, "usage counter", ""},
		{[]string{"counters", dart, "--at", "10410018", "--json"}, 1, `"why_not":`, ""},
		{[]string{"counters", dart, "--at", "main"}, 2, "", "hexadecimal"},
		{[]string{"counters", dart, "--vm-version", "1.3"}, 1, "", "Dart 1.3.6"},
		{[]string{"counters", dart, "--vm-version", "3"}, 2, "", "known versions"},
		{[]string{"counters", dalvik}, 1, "", "MIPS"},
		{[]string{"traces", dalvik}, 0, "execution count 700, HOLDS THE CRASHING PC", "7 traces"},
		{[]string{"traces", dalvik, "--verbose"}, 0, "(callee shop.Item::price)", "7 traces"},
		{[]string{"traces", dalvik, "--json"}, 0, `"role":"callee","method":"shop.Item::price"`, "7 traces"},
		{[]string{"traces", dalvik, "--at", address, "--json"}, 0, `"origin":"queued"`, ""},
		{[]string{"traces", dalvik, "--at", "0x10"}, 1, "# incomplete", "no memory at 0x10"},
		{[]string{"counters", dart, "--at", "0x10"}, 1, "no memory at 0x10", ""},
		{[]string{"traces", dalvik, "--vm-version", "2.3"}, 1, "", "without --vm-version"},
		{[]string{"triage", dart}, 2, "", "`replay counters`"},
		{[]string{"triage", dalvik}, 2, "", "`replay traces`"},
		{[]string{"traces", dart}, 1, "", "--at"},
		{[]string{"extract", dart, "-o", "-"}, 0, "function\tsite\t", "23 edge counters"},
		{[]string{"extract", dalvik, "-o", "-", "--vm-version", "4.4"}, 0, "Trace dump", "7 traces"},
		{[]string{"extract", dalvik, "-o", "-", "--vm-version", "9"}, 2, "", "known versions"},
	} {
		stdout, stderr := listing(t, c.status, c.args...)
		unwanted := c.stderr == "" && stderr != ""
		if !strings.Contains(stdout, c.stdout) || !strings.Contains(stderr, c.stderr) || unwanted {
			t.Errorf("replay %q: want %q and %q, got\n%s\n%s", c.args, c.stdout, c.stderr, stdout, stderr)
		}
		for line := range strings.Lines(stdout) {
			if slices.Contains(c.args, "--json") && !json.Valid([]byte(line)) {
				t.Errorf("replay %q: not JSON: %s", c.args, line)
			}
		}
	}
}

func TestTracesAtSaysWhatItAssumes(t *testing.T) {
	address, want := firstDescription(t, "dalvik-4.4")
	image := standin.Load(t, "dalvik-4.4")
	if got, stderr := listing(t, 0, "traces", image.Write(t), "--at", address); got != want || stderr != "" {
		t.Errorf("with the JIT's state:\n%s%s", got, stderr)
	}
	for _, s := range image.Segments {
		if i := strings.Index(string(s.Data), "\x00\x02\x00\x00\xff\x01\x00\x00"); i >= 0 {
			clear(s.Data[i:][:8]) // the table's size and mask
		}
	}
	path := image.Write(t)
	got, stderr := listing(t, 0, "traces", path, "--at", address)
	if got != want || !strings.Contains(stderr, "read as 4.4") {
		t.Errorf("without it:\n%s%s", got, stderr)
	}
	got, stderr = listing(t, 0, "traces", path, "--at", address, "--vm-version", "4.1")
	if got != want || stderr != "" {
		t.Errorf("with a version:\n%s%s", got, stderr)
	}
}

func TestDamagedTraceMakesTheAnswerIncomplete(t *testing.T) {
	address, _ := firstDescription(t, "dalvik-4.4")
	at, err := strconv.ParseUint(address, 0, 32)
	if err != nil {
		t.Fatal(err)
	}
	image := standin.Load(t, "dalvik-4.4")
	image.Put(uint32(at), 0xdead0000)
	for _, args := range [][]string{{"traces"}, {"extract", "-o", "-"}} {
		stdout, stderr := listing(t, 1, append(args, image.Write(t))...)
		if strings.Count(stdout, "Trace dump") != 7 || !strings.Contains(stderr, address) {
			t.Errorf("%s:\n%s%s", args[0], stdout, stderr)
		}
	}
}

// One process holds both runtimes here: the Dalvik stand-in's memory joins the Dart one's.
func TestExtractAndPackBothRuntimes(t *testing.T) {
	image := standin.Load(t, "dart-1.22")
	for _, s := range standin.Load(t, "dalvik-4.4-mips").Segments {
		if !slices.ContainsFunc(image.Segments, func(own standin.Segment) bool {
			return own.Start < s.Start+uint32(len(s.Data)) && s.Start < own.Start+uint32(len(own.Data))
		}) {
			image.Segments = append(image.Segments, s)
		}
	}
	dir, whole := t.TempDir(), image.Write(t)
	packed := filepath.Join(dir, "packed.zst")
	listing(t, 0, "pack", whole, "-o", packed)
	var cases [2]map[string]string
	for i, path := range []string{whole, packed} {
		folder := filepath.Join(dir, fmt.Sprint(i))
		listing(t, 0, "extract", path, "-o", folder)
		cases[i] = map[string]string{}
		for _, name := range []string{"counters.tsv", "traces.txt", "case.json"} {
			content, err := os.ReadFile(filepath.Join(folder, name))
			if err != nil {
				t.Fatal(err)
			}
			cases[i][name] = string(content)
		}
	}
	if diff := cmp.Diff(cases[0], cases[1]); diff != "" {
		t.Errorf("(-whole +packed):\n%s", diff)
	}
	_, first := firstDescription(t, "dalvik-4.4-mips")
	if !strings.Contains(cases[0]["traces.txt"], first) || strings.Count(cases[0]["counters.tsv"], "\n") != 24 {
		t.Errorf("the case holds\n%v", cases[0])
	}
}
