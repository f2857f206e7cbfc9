package report

import (
	"math"
	"strings"

	"github.com/replay/replay/replay/internal/profile"
)

// shades is how many steps of heat the page's style has.
const shades = 5

type methodView struct {
	*profile.Method
	ID   string
	Open bool
	Rows []rowView
}

type rowView struct {
	profile.Instruction
	Count, Details, Notes string
	Shade                 int // 0 for code that never ran, -1 if that is not known
}

// shade gives each row of a method a step of heat, by its share of the method's hottest row.
func shade(m *profile.Method) methodView {
	view, rows := methodView{Method: m}, rowsOf(m)
	counts, hottest := executions(m, rows), 1.0
	for _, n := range counts {
		hottest = max(hottest, n)
	}
	for i, r := range rows {
		step := -1
		if counts[i] >= 0 {
			// Each step is a factor of four.
			step = max(shades+int(math.Log2(max(counts[i], 1)/hottest)/2), 1)
		}
		if counts[i] == 0 {
			step = 0
		}
		// A page is for sharing, and a literal may be a password.
		if opcode, _, isLiteral := strings.Cut(r.Text, ` "`); isLiteral {
			r.Text = opcode + " (a string)"
		}
		view.Rows = append(view.Rows, rowView{
			Instruction: r.Instruction, Count: r.count, Shade: step,
			Details: strings.Join(r.details, ", "), Notes: strings.Join(r.notes, "; "),
		})
	}
	return view
}

// executions estimates how often each row ran, or gives -1. Only branches and calls are counted,
// so their counts are carried along the flow of control to the instructions between them.
func executions(m *profile.Method, rows []*row) []float64 {
	const unknown = -1
	records, jumpedTo := map[int]*profile.Record{}, map[int]float64{}
	for i := range m.Records {
		records[m.Records[i].BCI] = &m.Records[i]
	}
	for _, r := range rows {
		if record := records[r.BCI]; record != nil {
			n, _ := record.Executions()
			for i, target := range r.Jumps {
				jumpedTo[target] += float64(n) * jumpShare(record, i)
			}
		}
	}
	counts := make([]float64, len(rows))
	flow := float64(m.Invocations) // into the next row, from the one above it
	if m.Code == nil || len(m.Records) == 0 && m.Invocations == 0 {
		flow = unknown
	}
	for i, r := range rows {
		if n, isTarget := jumpedTo[r.BCI]; isTarget {
			flow = max(flow, 0) + n
		}
		record := records[r.BCI]
		if record != nil {
			// A call that was never counted has a zero too, so only a branch may lower the estimate to it.
			if n, ok := record.Executions(); ok && (n > 0 || r.Jumps != nil || m.Code == nil) {
				flow = float64(n)
			}
		}
		counts[i] = flow
		switch {
		case r.Ends || m.Code == nil:
			flow = unknown // an exception handler, unless something jumps there
		case record != nil && r.Jumps != nil:
			flow *= 1 - jumpShare(record, 0)
		}
	}
	return counts
}

// jumpShare returns the share of a record's executions that went to its instruction's ith target.
func jumpShare(r *profile.Record, i int) float64 {
	switch {
	case i < len(r.Switch):
		return r.Switch[i]
	case r.Taken != nil:
		return *r.Taken
	}
	return 0
}
