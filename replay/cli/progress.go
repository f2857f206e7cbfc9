package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"
)

// A progressBar shows how much of a compressed or piped dump has been read.
type progressBar struct {
	out   io.Writer
	now   func() time.Time
	next  time.Time // of drawing; zero between dumps
	width int       // of the line on the screen
}

// progressOn returns a function for core.Options.Progress, or nil if w is not a terminal.
func progressOn(w io.Writer) func(done, total int64) {
	if f, ok := w.(*os.File); !ok || !term.IsTerminal(int(f.Fd())) {
		return nil
	}
	return (&progressBar{out: w, now: time.Now}).update
}

func (p *progressBar) update(done, total int64) {
	const delay, interval, cells = 500 * time.Millisecond, 100 * time.Millisecond, 30
	switch now := p.now(); {
	case done == total:
		if p.width > 0 {
			p.draw("")
		}
		p.next = time.Time{}
	case p.next.IsZero():
		p.next = now.Add(delay)
	case now.After(p.next):
		p.next = now.Add(interval)
		line := "reading the dump: " + humanize.Bytes(uint64(done))
		if done < total {
			bar := strings.Repeat("=", int(cells*done/total))
			size := humanize.Bytes(uint64(total))
			line = fmt.Sprintf("reading the dump [%-*s] %2d%% of %s", cells, bar, 100*done/total, size)
		}
		p.draw(line)
	}
}

// draw overwrites with spaces, since not every console takes escape sequences.
func (p *progressBar) draw(line string) {
	_, _ = fmt.Fprintf(p.out, "\r%-*s\r", p.width, line)
	p.width = len(line)
}
