package dart

import (
	"bufio"
	"fmt"
	"io"
	"strconv"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

const writeBuffer = 64 << 10

// Summary says what was found, in a line or two. It is also a note of the case.
func (p *Profile) Summary() string {
	text := fmt.Sprintf("Dart %s: %s %s", english.WordSeries(p.Versions, "or"),
		humanize.Comma(int64(p.Len())), english.PluralWord(p.Len(), "edge counter", ""))
	if p.Replaced > 0 {
		text += fmt.Sprintf(", besides those of %s that newer code has replaced",
			english.Plural(p.Replaced, "code object", ""))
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
	return p.WriteRows(w, func(row []byte, _, _ int) []byte { return append(row, '\t') })
}

// WriteRows writes the titles and the rows of counters.tsv. It calls separate after each cell but the
// last, with where in the row the cell starts.
func (p *Profile) WriteRows(w io.Writer, separate func(row []byte, column, start int) []byte) error {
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
