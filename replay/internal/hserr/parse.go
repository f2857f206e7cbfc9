// Package hserr reads HotSpot's fatal error logs (hs_err_pid*.log) into the facts of a crash.
package hserr

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/replay/replay/replay/internal/crash"
)

var (
	// ErrNotLog means that the input is something other than a fatal error log.
	ErrNotLog = errors.New("not a HotSpot fatal error log")
	// ErrReformatted is the ErrNotLog for text that only quotes a log's first line.
	ErrReformatted = fmt.Errorf("%w as the JVM wrote it: its head has lost the # that starts each line; give the original file", ErrNotLog)
)

const (
	maxLine   = 16 << 10 // what is kept of a line; only command lines and class paths are longer
	maxFrames = 1024     // per stack; HotSpot prints 100
)

// ReadFile parses the log in a file.
func ReadFile(path string) (*crash.Crash, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	c, err := Parse(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

// Parse reads a log of JDK 6 or later from any system, or the head of one that a JVM printed to its
// console. It takes what there is of a log that was cut short, and reads no further than it needs.
func Parse(r io.Reader) (*crash.Crash, error) {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Split(splitLines())
	margin, err := findBanner(lines)
	if err != nil {
		return nil, err
	}
	p := parser{}
	p.section = p.header
	for p.header(margin.strip(lines.Bytes())); p.section != nil && lines.Scan(); {
		if line := margin.strip(lines.Bytes()); len(line) > 0 {
			p.section(line)
		}
	}
	if p.Failure != nil {
		p.Failure.Message = crash.WithoutExceptionText(p.Failure.Message)
	}
	return new(p.Crash), lines.Err()
}

// splitLines ends a line at LF or CR, and drops the excess of an overlong one.
func splitLines() bufio.SplitFunc {
	overlong := false
	return func(data []byte, atEOF bool) (int, []byte, error) {
		end := bytes.IndexByte(data, '\n')
		if end < 0 {
			end = len(data)
		}
		if cr := bytes.IndexByte(data[:end], '\r'); cr >= 0 {
			end = cr
		}
		ended := end < len(data)
		if len(data) == 0 || !ended && !atEOF && end < maxLine {
			return 0, nil, nil
		}
		line := data[:end]
		if overlong {
			line = line[:0]
		}
		overlong = !ended
		return min(end+1, len(data)), line, nil
	}
}

// parser fills a Crash. Each section of the log has a method that takes its lines.
type parser struct {
	crash.Crash
	section   func(line []byte) // nil once the rest is of no use
	stack     *[]crash.Frame    // the stack being read
	inMessage bool              // header lines continue the Failure's message
	wantFrame bool
	wantTask  bool
}

func hasPrefix(line []byte, prefix string) bool {
	return len(line) >= len(prefix) && string(line[:len(prefix)]) == prefix
}

// between returns the text after the first open, up to the first of the closing characters or the end.
func between(text, open, closing string) string {
	_, text, _ = strings.Cut(text, open)
	if end := strings.IndexAny(text, closing); end >= 0 {
		text = text[:end]
	}
	return strings.TrimSpace(text)
}
