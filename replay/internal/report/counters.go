package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/replay/replay/replay/internal/dart"
)

// Counters writes a Dart VM's edge counters in aligned columns.
func Counters(w io.Writer, p *dart.Profile) error {
	// The first column is as wide as the longest name among this many rows, up to a limit.
	const measuredRows, widestName = 1000, 48
	widths := [...]int{len("function"), len("0x12345678"), len("pool_index"), len("12345"), len("0x12345678")}
	rows := 0
	for c := range p.Counters() {
		widths[0] = max(widths[0], min(utf8.RuneCountInString(c.Function), widestName))
		rows++
		if rows == measuredRows {
			break
		}
	}
	spaces := strings.Repeat(" ", widestName+2)
	return p.WriteRows(w, func(row []byte, column, start int) []byte {
		return append(row, spaces[:2+max(0, widths[column]-utf8.RuneCount(row[start:]))]...)
	})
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

func counterObject(c dart.Counter) *counterJSON {
	object := &counterJSON{
		Function: c.Function, Site: c.Site.String(), PoolIndex: c.PoolIndex, Edge: c.Edge,
		Counter: c.Address.String(), Overflowed: c.Count == dart.Overflowed, Ran: c.Count == dart.Ran,
	}
	if c.Count.Exact() {
		object.Count = new(int32(c.Count))
	}
	return object
}

// CountersJSON writes an object for each counter. Those in the code that crashed are marked.
func CountersJSON(w io.Writer, p *dart.Profile) error {
	out := bufio.NewWriterSize(w, 64<<10)
	encoder := json.NewEncoder(out)
	for c := range p.Counters() {
		object := counterObject(c)
		object.Crashed = p.Crash != nil && p.Crash.Holds(c.Site)
		if err := encoder.Encode(object); err != nil {
			return err
		}
	}
	return out.Flush()
}

// CounterSite writes the instructions, and then the counter or why there is none.
func CounterSite(w io.Writer, e dart.Explanation) error {
	var text []byte
	for _, i := range e.Instructions {
		text = fmt.Appendf(text, "%10v:  %08x  %s\n", i.Address, i.Word, i.Text)
	}
	if c := e.Counter; e.WhyNot != nil {
		text = fmt.Appendf(text, "%v is not a counter: %v\n", c.Site, e.WhyNot)
	} else {
		text = fmt.Appendf(text, "function    %s\nsite        %v\npool_index  %d\n"+
			"edge        %d\ncounter     %v\ncount       %v\n",
			c.Function, c.Site, c.PoolIndex, c.Edge, c.Address, c.Count)
	}
	_, err := w.Write(text)
	return err
}

// CounterSiteJSON writes one object: the counter's keys or "why_not", and "instructions".
func CounterSiteJSON(w io.Writer, e dart.Explanation) error {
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
		object.counterJSON = counterObject(e.Counter)
	}
	for _, i := range e.Instructions {
		object.Instructions = append(object.Instructions, instruction{
			Address: i.Address.String(), Word: fmt.Sprintf("%08x", i.Word), Text: i.Text,
		})
	}
	return json.NewEncoder(w).Encode(object)
}
