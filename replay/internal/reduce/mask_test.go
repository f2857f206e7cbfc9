package reduce

import (
	"slices"
	"strings"
	"testing"

	"github.com/replay/replay/fixtures/fakejdk"
	"github.com/replay/replay/replay/internal/casefile"
	"github.com/replay/replay/replay/internal/engine"
	"github.com/replay/replay/replay/internal/engine/cireplay"
)

func TestMaskShowsOnlyWhatTheCrashNeeds(t *testing.T) {
	caseOf := func(statics string) *casefile.Case {
		main, err := casefile.ParseCompilation([]byte(statics + "compile Blur render ([B[BLBlur$Tint;)I -1 4\n"))
		if err != nil {
			t.Fatal(err)
		}
		return (&casefile.Case{Manifest: casefile.Manifest{Main: "replay.log"}}).WithMain(main)
	}
	const texts = "staticfield Blur MODE Ljava/lang/String; \"fast\"\n" +
		"staticfield Blur KEY Ljava/lang/String; \"code\"\n"
	whole := caseOf(texts + "staticfield Blur N I 7\n")
	masked := caseOf(strings.NewReplacer("fast", "xxxx", "code", "xxxx").Replace(texts))
	for needed, want := range map[string][]string{
		"compile": nil, "fast": {"the text of Blur.MODE"}, "N I 7": {"its static values"},
	} {
		home := fakejdk.Install(t, 25, "grep -q '"+needed+"' replay.log && play crash 1\nplay compiled 0")
		java, err := engine.FindJava(t.Context(), home)
		if err != nil {
			t.Fatal(err)
		}
		runner := engine.Runner{Java: java, Timeout: engine.DefaultTimeout}
		c, shows, err := Mask(t.Context(), runner, []engine.Engine{cireplay.Engine{}}, whole, masked)
		if err != nil {
			t.Fatal(err)
		}
		text := string(c.MainCompilation().Text())
		if !slices.Equal(shows, want) || !strings.Contains(text, needed) ||
			strings.Contains(text, "code") != (c == whole) {
			t.Errorf("a crash that needs %q gives %q and\n%s", needed, shows, text)
		}
	}
}
