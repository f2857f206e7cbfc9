package cli

import (
	"strings"
	"testing"
	"time"
)

func TestProgressBar(t *testing.T) {
	var screen strings.Builder
	if progressOn(&screen) != nil {
		t.Error("progress is shown off a terminal")
	}
	clock := time.Unix(0, 0)
	bar := progressBar{out: &screen, now: func() time.Time { return clock }}
	const half = "reading the dump [===============               ] 50% of 2.0 MB"
	for _, step := range []struct {
		after       time.Duration
		done, total int64
		want        string
	}{
		{0, 1, 2e6, ""},
		{400 * time.Millisecond, 2, 2e6, ""},
		{200 * time.Millisecond, 1e6, 2e6, "\r" + half + "\r"},
		{time.Millisecond, 1.1e6, 2e6, ""},
		{time.Millisecond, 2e6, 2e6, "\r" + strings.Repeat(" ", len(half)) + "\r"},
		{time.Second, 1, 0, ""},
		{time.Second, 3e6, 0, "\rreading the dump: 3.0 MB\r"},
	} {
		screen.Reset()
		clock = clock.Add(step.after)
		if bar.update(step.done, step.total); screen.String() != step.want {
			t.Errorf("at %d of %d: drew %q, want %q", step.done, step.total, screen.String(), step.want)
		}
	}
}
