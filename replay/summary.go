package replay

import "github.com/replay/replay/replay/internal/java"

// Summary is what a replay file holds, and what is wrong with it.
type Summary struct {
	Counts   map[string]int  `json:"counts"`
	Glued    int             `json:"glued_records"`
	Compile  *CompileSummary `json:"compile"`
	Releases Releases        `json:"jdk"`
	Layout   ProfileLayout   `json:"-"`
	Problems []Problem       `json:"problems"`
}

// CompileSummary is a compile line in brief.
type CompileSummary struct {
	Method    string `json:"method"`
	Signature string `json:"signature"`
	BCI       int    `json:"bci"`
	Level     int    `json:"level"`
	Inlined   int    `json:"inlined"` // calls, so not counting the root
}

// Summarize checks the document, as [Document.Check] does, and describes it.
func (d *Document) Summarize(supplied Supplied) Summary {
	c := d.check(supplied)
	s := Summary{Counts: d.Counts, Glued: d.Glued, Releases: c.layout.releases, Layout: c.layout, Problems: c.problems}
	if s.Problems == nil {
		s.Problems = []Problem{} // a list in JSON, not null
	}
	if compile := d.Compile(); compile != nil {
		m := compile.Method
		s.Compile = &CompileSummary{
			Method: m.String(), Signature: java.Decode(m.Signature), BCI: compile.EntryBCI, Level: compile.Level,
			Inlined: max(len(compile.Inline)-1, 0),
		}
	}
	return s
}
