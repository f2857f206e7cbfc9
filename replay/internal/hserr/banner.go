package hserr

import (
	"bufio"
	"bytes"
	"cmp"
	"unicode"
)

// MaxPreamble is how many bytes of other text may stand above the log, as in a saved console.
const MaxPreamble = 64 << 20

// A margin is what a log collector or a quotation puts before each line, such as a time and a host.
type margin struct {
	first byte
	words int
}

// findBanner stops at the log's first line of text.
func findBanner(lines *bufio.Scanner) (margin, error) {
	notFound := ErrNotLog
	for read := 0; read < MaxPreamble && lines.Scan(); read += len(lines.Bytes()) + 1 {
		for _, banner := range [...]string{"A fatal error has been detected", "An unexpected error has been detected", insufficientMemory} {
			before, _, found := bytes.Cut(lines.Bytes(), []byte(banner))
			if !found {
				continue
			}
			if before = bytes.TrimSpace(before); bytes.HasSuffix(before, []byte("#")) {
				return margin{before[0], len(bytes.Fields(before)) - 1}, nil
			}
			notFound = ErrReformatted
		}
	}
	return margin{}, cmp.Or(lines.Err(), notFound)
}

// strip returns a line's own text. A line that starts unlike the margin is taken to have none.
func (m margin) strip(line []byte) []byte {
	line = bytes.TrimSpace(line)
	if len(line) == 0 || line[0] != m.first && !unicode.IsDigit(rune(line[0])) {
		return line
	}
	for range m.words {
		end := bytes.IndexFunc(line, unicode.IsSpace)
		if end < 0 {
			return nil
		}
		line = bytes.TrimSpace(line[end:])
	}
	return line
}
