package dart

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

const (
	// The table's first column is as wide as the longest name among this many rows, up to a limit.
	measuredRows = 1000
	widestName   = 48
	writeBuffer  = 64 << 10
)

// Summary says what was found, in a line or two.
func (p *Profile) Summary() string {
	text := fmt.Sprintf("Dart %s: %s %s", english.WordSeries(p.Versions, "or"),
		humanize.Comma(int64(p.Len())), english.PluralWord(p.Len(), "edge counter", ""))
	if p.Replaced > 0 {
		text += fmt.Sprintf(", besides those of %s that newer code has replaced", english.Plural(p.Replaced, "code object", ""))
	}
	switch {
	case p.Crash != nil:
		text += fmt.Sprintf("\nThe crashing pc, %v, is in %v", p.CrashPC, p.Crash)
	case p.CrashPC != 0 && p.Problems != nil:
		text += fmt.Sprintf("\nThe crashing pc, %v, is in none of the Dart code that can be read", p.CrashPC)
	case p.CrashPC != 0:
		text += fmt.Sprintf("\nThe crashing pc, %v, is outside Dart code", p.CrashPC)
	}
	return text
}

// WriteTSV writes the counters as counters.tsv holds them.
func (p *Profile) WriteTSV(w io.Writer) error {
	return p.writeRows(w, func(row []byte, _, _ int) []byte { return append(row, '\t') })
}

// WriteTable writes the counters in aligned columns.
func (p *Profile) WriteTable(w io.Writer) error {
	widths, rows := [...]int{len("function"), len("0x12345678"), len("pool_index"), len("12345"), len("0x12345678")}, 0
	for c := range p.Counters() {
		widths[0] = max(widths[0], min(utf8.RuneCountInString(c.Function), widestName))
		if rows++; rows == measuredRows {
			break
		}
	}
	spaces := strings.Repeat(" ", widestName+2)
	return p.writeRows(w, func(row []byte, column, start int) []byte {
		return append(row, spaces[:2+max(0, widths[column]-utf8.RuneCount(row[start:]))]...)
	})
}

// writeRows calls separate after each cell but the last, with where in the row the cell starts.
func (p *Profile) writeRows(w io.Writer, separate func(row []byte, column, start int) []byte) error {
	var row []byte
	for column, title := range [...]string{"function", "site", "pool_index", "edge", "counter"} {
		row = separate(append(row, title...), column, len(row))
	}
	out := bufio.NewWriterSize(w, writeBuffer)
	_, err := out.Write(append(row, "count\n"...))
	for c := range p.Counters() {
		if err != nil {
			return err
		}
		row = separate(append(row[:0], c.Function...), 0, 0)
		row = separate(strconv.AppendUint(append(row, "0x"...), uint64(c.Site), 16), 1, len(row))
		row = separate(strconv.AppendInt(row, int64(c.PoolIndex), 10), 2, len(row))
		row = separate(strconv.AppendInt(row, int64(c.Edge), 10), 3, len(row))
		row = separate(strconv.AppendUint(append(row, "0x"...), uint64(c.Address), 16), 4, len(row))
		row = append(c.Count.append(row), '\n')
		_, err = out.Write(row)
	}
	return out.Flush()
}

// counterJSON has the columns of counters.tsv. A count that is no number is left out.
type counterJSON struct {
	Function   string `json:"function"`
	Site       string `json:"site"`
	PoolIndex  int    `json:"pool_index"`
	Edge       int    `json:"edge"`
	Counter    string `json:"counter"`
	Count      *int32 `json:"count,omitempty"`
	Overflowed bool   `json:"overflowed,omitempty"`
	Ran        bool   `json:"ran,omitempty"`
	Crashed    bool   `json:"crashed,omitempty"`
}

func (c Counter) forJSON() *counterJSON {
	object := &counterJSON{
		Function: c.Function, Site: c.Site.String(), PoolIndex: c.PoolIndex, Edge: c.Edge, Counter: c.Address.String(),
		Overflowed: c.Count == Overflowed, Ran: c.Count == Ran,
	}
	if c.Count.Exact() {
		object.Count = new(int32(c.Count))
	}
	return object
}

// WriteJSON writes an object for each counter. Those in the code that crashed are marked.
func (p *Profile) WriteJSON(w io.Writer) error {
	out := bufio.NewWriterSize(w, writeBuffer)
	encoder := json.NewEncoder(out)
	for c := range p.Counters() {
		object := c.forJSON()
		object.Crashed = p.Crash != nil && p.Crash.code.holds(c.Site)
		if err := encoder.Encode(object); err != nil {
			return err
		}
	}
	return out.Flush()
}

// WriteText writes the instructions, and then the counter or why there is none.
func (e Explanation) WriteText(w io.Writer) error {
	var text []byte
	for _, i := range e.Instructions {
		text = fmt.Appendf(text, "%10v:  %08x  %s\n", i.Address, i.Word, i.Text)
	}
	if c := e.Counter; e.WhyNot != nil {
		text = fmt.Appendf(text, "%v is not a counter: %v\n", c.Site, e.WhyNot)
	} else {
		text = fmt.Appendf(text, "function    %s\nsite        %v\npool_index  %d\nedge        %d\ncounter     %v\ncount       %v\n",
			c.Function, c.Site, c.PoolIndex, c.Edge, c.Address, c.Count)
	}
	_, err := w.Write(text)
	return err
}

// WriteJSON writes one object: the counter's keys or "why_not", and "instructions".
func (e Explanation) WriteJSON(w io.Writer) error {
	type instruction struct {
		Address string `json:"address"`
		Word    string `json:"word"`
		Text    string `json:"text"`
	}
	object := struct {
		*counterJSON
		Site         string        `json:"site"`
		WhyNot       string        `json:"why_not,omitempty"`
		Instructions []instruction `json:"instructions,omitempty"`
	}{Site: e.Counter.Site.String()}
	if e.WhyNot != nil {
		object.WhyNot = e.WhyNot.Error()
	} else {
		object.counterJSON = e.Counter.forJSON()
	}
	for _, i := range e.Instructions {
		object.Instructions = append(object.Instructions, instruction{i.Address.String(), fmt.Sprintf("%08x", i.Word), i.Text})
	}
	return json.NewEncoder(w).Encode(object)
}
