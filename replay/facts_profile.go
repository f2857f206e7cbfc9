package replay

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/replay/replay/replay/mdo"
)

// Maturity returns the profile's State in a word.
func (d *MethodData) Maturity() string {
	if states := [...]string{"empty", "immature", "mature"}; d.State >= 0 && d.State < len(states) {
		return states[d.State]
	}
	return "state " + strconv.Itoa(d.State)
}

func (d *MethodData) fact(layout ProfileLayout) fact {
	f := fact{fmt.Sprintf("%s, count %d", d.Maturity(), d.Count), map[part]string{}}
	// The header also holds addresses and padding, so only its counters count.
	if counters, ok := layout.Counters(d); ok {
		f.parts[part{"decompiles", -1}] = fmt.Sprintf("%d, overflow recompiles %d, overflow traps %d",
			counters.Decompiles, counters.OverflowRecompiles, counters.OverflowTraps)
		for reason, n := range counters.Traps {
			f.parts[part{"traps for " + layout.TrapReasons[reason], -1}] = strconv.Itoa(int(n))
		}
	} else {
		f.parts[part{"orig", -1}] = fmt.Sprintf("%d", d.Orig)
	}

	names := make(map[int]string, len(d.Classes)+len(d.Methods))
	for _, c := range d.Classes {
		names[c.Index] = c.Class.lasting()
	}
	for _, m := range d.Methods {
		names[m.Index] = m.Method.lasting()
	}
	next := 0
	for r, err := range mdo.Records(d.Cells, layout.Shape) {
		if err != nil {
			f.parts[part{"damaged from cell", next}] = strings.Join(cellWords(d.Cells[next:], next, names), " ")
			break
		}
		next += r.Size
		if r.Tag != mdo.Free {
			at, text := recordFact(r, layout.Shape, names)
			f.parts[at] = text
		}
	}
	return f
}

// cellWords spells cells, the first being at index, with names in place of the pointers that have one.
func cellWords(cells []uint64, index int, names map[int]string) []string {
	words := make([]string, len(cells))
	for i, cell := range cells {
		words[i] = names[index+i]
		if words[i] == "" {
			words[i] = strconv.FormatInt(int64(cell), 10)
		}
	}
	return words
}

// recordFact states all that a record holds, but for its addresses and the order of its rows.
func recordFact(r mdo.Record, shape mdo.Shape, names map[int]string) (part, string) {
	at := part{[...]string{"bci", "trap at bci", "escape information", "parameters", "handler at bci"}[r.Area], r.BCI}
	if r.Area == mdo.ArgumentArea || r.Area == mdo.ParameterArea {
		at.number = -1
	}
	words := cellWords(r.Cells(), r.Index, names)
	pointer := func(index int) {
		if names[index] == "" && mdo.Pointer(r.Cells()[index-r.Index]) != 0 {
			words[index-r.Index] = "unnamed"
		}
	}
	for _, index := range r.MethodCells() {
		pointer(index)
		at.name = "speculation of " + words[index-r.Index] + " at bci"
	}
	values := r.ArgumentTypes()
	if result, ok := r.ReturnType(); ok {
		values = append(values, result)
	}
	for _, v := range values {
		word := &words[v.Cell-r.Index]
		switch pointer(v.Cell); {
		case v.Conflict:
			*word = "several"
		case !v.HasClass:
			*word = "none"
		}
		if v.NullSeen {
			*word += "/null"
		}
	}
	for _, table := range r.RowTables() {
		rows := make([]string, table.Width)
		for i := range rows {
			index := table.Index + 2*i
			pointer(index)
			rows[i] = words[index-r.Index] + "=" + words[index-r.Index+1]
			words[index-r.Index], words[index-r.Index+1] = "", ""
		}
		slices.Sort(rows)
		if len(rows) > 0 {
			words[table.Index-r.Index] = "[" + strings.Join(rows, " ") + "]"
		}
	}

	words = slices.DeleteFunc(words[shape.HeaderCells():], func(word string) bool { return word == "" })
	if taken, notTaken, ok := r.BranchCounts(); ok {
		words = []string{fmt.Sprintf("taken %d, not taken %d, displacement %s", taken, notTaken, words[1])}
	}
	if r.Flags != 0 {
		words = append(words, fmt.Sprintf("(flags %#x)", uint8(r.Flags)))
	}
	if r.Trap != 0 {
		words = append(words, fmt.Sprintf("(trap %s, recompiled %t)", r.TrapReason(), r.Trap.Recompiled()))
	}
	return at, strings.TrimSpace(r.Tag.String() + " " + strings.Join(words, " "))
}
