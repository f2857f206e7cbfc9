package report

import (
	"bufio"
	"io"

	"github.com/dustin/go-humanize/english"

	"github.com/replay/replay/replay"
)

// Differences writes how the replay files called a and b differ, and nothing if they do not.
func Differences(w io.Writer, a, b string, differences []replay.Difference) error {
	if len(differences) == 0 {
		return nil
	}
	p := printer{bufio.NewWriter(w)}
	p.line("--- %s", a)
	p.line("+++ %s", b)
	var heading replay.Difference
	for _, d := range differences {
		if d.Part == "" && (d.A == "" || d.B == "") {
			p.sides("", d.Keyword+" "+d.Subject+": ", d)
			heading = replay.Difference{}
			continue
		}
		if d.Keyword != heading.Keyword || d.Subject != heading.Subject {
			p.line("  %s %s", d.Keyword, d.Subject)
			heading = d
		}
		if d.Part != "" {
			d.Part += ": "
		}
		p.sides("  ", d.Part, d)
	}
	p.line("%s.", english.Plural(len(differences), "difference", ""))
	return p.Flush()
}

func (p printer) sides(indent, label string, d replay.Difference) {
	if d.A != "" {
		p.line("- %s%s%s", indent, label, d.A)
	}
	if d.B != "" {
		p.line("+ %s%s%s", indent, label, d.B)
	}
}
