package report

import (
	"bytes"
	"errors"
	"fmt"
	"image/color"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/replay/replay/fixtures"
	"github.com/replay/replay/replay/internal/crash"
	"github.com/replay/replay/replay/internal/diagnose"
	"github.com/replay/replay/replay/internal/profile"
	"github.com/replay/replay/replay/internal/triage"
)

// branchy is "if (rare) { a } b; return" with a handler after it.
func branchy(name string) *profile.Method {
	return &profile.Method{
		Name: name, Invocations: 1000,
		Code: []profile.Instruction{
			{BCI: 0, Text: `ldc "hunter2"`},
			{BCI: 1, Text: "ifeq 5", Flow: profile.Flow{Jumps: []int{5}}},
			{BCI: 4, Text: "nop"},
			{BCI: 5, Text: "ifne 9", Flow: profile.Flow{Jumps: []int{9}}},
			{BCI: 8, Text: "getfield " + name},
			{BCI: 9, Text: "return", Flow: profile.Flow{Ends: true}},
			{BCI: 10, Text: "athrow", Flow: profile.Flow{Ends: true}},
		},
		Records: []profile.Record{
			{BCI: 1, Kind: "branch", Count: new(1000), Taken: new(0.98)},
			{BCI: 5, Kind: "branch", Count: new(1000), Taken: new(1.0)},
		},
	}
}

// hostile returns a result with a name in every place that shows one.
func hostile(name string) *triage.Result {
	frame, task := crash.Frame{Kind: crash.VM, Text: name}, crash.Task{Method: name + "::" + name}
	c := &crash.Crash{
		Signal: name, Frame: frame, Thread: crash.Thread{Name: name}, Task: &task,
		Failure: &crash.Failure{Message: name},
		Process: &crash.Process{
			Stack: []crash.Frame{frame}, JavaFrames: []crash.JavaFrame{{Method: name}},
			Missing:   []error{errors.New(name)},
			Compilers: []crash.CompilerThread{{Name: name, Task: &task}},
			Queues:    []crash.Queue{{Compiler: name, Length: 1, Tasks: []crash.Task{task}}},
		},
	}
	v := &triage.Verdict{
		Crash: c, Diagnosis: diagnose.Of(c), Files: map[triage.Kind]string{triage.Core: name},
		Inlining: &crash.Call{Method: name, Callees: []*crash.Call{{Method: name + ".A::b", Crashed: true}}},
		Profiles: []*profile.Method{branchy(name)},
	}
	return &triage.Result{Inputs: []*triage.Input{{Verdict: v}}, Groups: []*triage.Group{{Count: 1, Example: v}}}
}

func TestShadeFollowsTheFlowOfControl(t *testing.T) {
	var got []int
	for _, r := range shade(branchy("a::b")).Rows {
		got = append(got, r.Shade)
	}
	if want := []int{5, 5, 3, 5, 0, 5, -1}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestNamesStayText(t *testing.T) {
	result := hostile("<script>\x1b[2J\u202e")
	for _, count := range []int{1, 2} {
		result.Groups[0].Count = count
		var text, page bytes.Buffer
		if err := Verdicts(&text, result, count == 1); err != nil {
			t.Fatal(err)
		}
		if err := Page(&page, result); err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(text.String(), `<script>\x1b[2J\u202e`) ||
			strings.ContainsAny(text.String()+page.String(), "\x1b\u202e") {
			t.Errorf("control characters were not spelled out:\n%s", &text)
		}
		html := page.String()
		if !strings.Contains(html, "&lt;script&gt;") || strings.Contains(html, "<script") ||
			strings.Contains(html, "hunter2") {
			t.Errorf("the page holds markup from a name, or a string literal:\n%s", html)
		}
	}
}

func TestPageInChromium(t *testing.T) {
	chromium := fixtures.Tool(t, "chromium")
	var page bytes.Buffer
	var requests atomic.Int32
	if err := Page(&page, hostile(`"><img src="/leak"><script>document.title="ran"</script>`)); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" {
			requests.Add(1)
		}
		_, _ = w.Write(page.Bytes())
	}))
	defer server.Close()
	for scheme, dark := range []bool{true, false} {
		dir := t.TempDir()
		shot := filepath.Join(dir, "page.png")
		dom, err := exec.CommandContext(t.Context(), chromium,
			"--headless", "--no-sandbox", "--disable-gpu", "--user-data-dir="+dir,
			"--disable-background-networking", "--no-proxy-server",
			"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
			fmt.Sprint("--blink-settings=preferredColorScheme=", scheme),
			"--screenshot="+shot, "--dump-dom", server.URL).Output()
		if err != nil {
			t.Fatal(err)
		}
		html := string(dom)
		if !strings.Contains(html, "<rect") || !strings.Contains(html, `class="heat3"`) ||
			strings.Contains(html, "<img") || strings.Contains(html, "<script") {
			t.Errorf("the browser made this of the page:\n%s", html)
		}
		if background, contrast := measure(t, shot); (background < 128) != dark || contrast < 180 {
			t.Errorf("dark %v: the background's brightness is %d, and the text differs from it by %d",
				dark, background, contrast)
		}
	}
	if n := requests.Load(); n > 0 {
		t.Errorf("the page made %d requests", n)
	}
}

// measure returns the brightness of a screenshot's corner, and the most that any pixel differs from it.
func measure(t *testing.T, path string) (background, contrast int) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	picture, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	brightness := func(x, y int) int { return int(color.GrayModel.Convert(picture.At(x, y)).(color.Gray).Y) }
	background = brightness(0, 0)
	for y := range picture.Bounds().Dy() / 2 {
		for x := range picture.Bounds().Dx() / 2 {
			contrast = max(contrast, brightness(x, y)-background, background-brightness(x, y))
		}
	}
	return background, contrast
}
