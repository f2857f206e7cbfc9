package replay

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// scanner takes one line apart, splitting it where the VM's parser does. After
// the first failure, every read gives a zero value.
type scanner struct {
	rest    string
	failure string
	ranOut  bool // the failure is that the line ended
}

func (s *scanner) fail(format string, args ...any) {
	if s.failure == "" {
		s.failure = fmt.Sprintf(format, args...)
	}
	s.rest = ""
}

func (s *scanner) failed() bool { return s.failure != "" }

// expected fails because what comes next is something else.
func (s *scanner) expected(what string) {
	if s.failed() {
		return
	}
	if found := s.word(); found != "" {
		s.fail("expected %s, found %q", what, excerpt(found))
		return
	}
	s.fail("the line ends before %s", what)
	s.ranOut = true
}

func (s *scanner) skipBlanks() {
	i := 0
	for i < len(s.rest) && (s.rest[i] == ' ' || s.rest[i] == '\t') {
		i++
	}
	s.rest = s.rest[i:]
}

// peek returns the first byte of the next word, or 0 at the end.
func (s *scanner) peek() byte {
	for i := range len(s.rest) {
		if c := s.rest[i]; c != ' ' && c != '\t' {
			return c
		}
	}
	return 0
}

// word returns the next word, or "" at the end. It takes the space after it too.
func (s *scanner) word() (word string) {
	s.skipBlanks()
	return s.until(' ')
}

func (s *scanner) until(end byte) string {
	text := s.rest
	if i := strings.IndexByte(text, end); i >= 0 {
		s.rest = text[i+1:]
		return text[:i]
	}
	s.rest = ""
	return text
}

// accept takes the next word if it is the given one.
func (s *scanner) accept(word string) bool {
	before := s.rest
	if s.word() != word {
		s.rest = before
		return false
	}
	return true
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// number reads a number from least to most as C's %i does: in hexadecimal after 0x, and in octal after 0.
func (s *scanner) number(what string, least, most int64) int64 { return s.inBase(0, what, least, most) }

// inBase reads a number in a base, or with 0 in the one that its prefix names.
func (s *scanner) inBase(base int, what string, least, most int64) int64 {
	s.skipBlanks()
	end := 0
	for end < len(s.rest) && s.rest[end] != ' ' && s.rest[end] != '\t' {
		end++
	}
	word := s.rest[:end]
	n, err := strconv.ParseInt(word, base, 64)
	if err != nil || isGoOnly(word) || n < least || n > most {
		s.expected(what)
		return 0
	}
	s.rest = s.rest[end:]
	return n
}

// isGoOnly tells the forms of a number that Go has and C lacks: 1_000, 0b1 and 0o7.
func isGoOnly(number string) bool {
	digits := strings.TrimLeft(number, "+-")
	return strings.IndexByte(digits, '_') >= 0 || len(digits) > 1 && (digits[1]|' ' == 'b' || digits[1]|' ' == 'o')
}

func (s *scanner) int32(what string) int32 {
	return int32(s.number(what, math.MinInt32, math.MaxInt32))
}
func (s *scanner) flag(what string) bool { return s.number(what, 0, 1) == 1 }

// length reads a keyword and the length of the list that follows it.
func (s *scanner) length(keyword string) int {
	if !s.accept(keyword) {
		s.expected("the word " + keyword)
	}
	return int(s.number("the length of a list", 0, math.MaxInt32))
}

// room bounds a list's claimed length by what the rest of the line can hold.
func (s *scanner) room(length, shortestItem int) int {
	return max(0, min(length, len(s.rest)/shortestItem+1))
}

// bytes reads n small numbers. They are half of a typical file, so the usual
// spelling is decoded here, and only any other is left to number.
func (s *scanner) bytes(what string, n int) []byte {
	values := make([]byte, s.room(n, len(" 0")))
	text, at := s.rest, 0
	for i := range values {
		end, value := at+1, 0
		for ; end < len(text) && isDigit(text[end]) && value <= math.MaxUint8; end++ {
			value = value*10 + int(text[end]-'0')
		}
		decimal := end == at+2 || end > at+2 && text[at+1] != '0'
		if decimal && text[at] == ' ' && value <= math.MaxUint8 && (end == len(text) || text[end] == ' ') {
			values[i], at = byte(value), end
			continue
		}
		s.rest = text[at:]
		values[i] = byte(s.number(what, math.MinInt8, math.MaxUint8))
		if s.failed() {
			return nil
		}
		text, at = s.rest, 0
	}
	s.rest = text[at:]
	return values
}

// cells reads n hexadecimal numbers.
func (s *scanner) cells(n int) []uint64 {
	values := make([]uint64, s.room(n, len(" 0")))
	for i := range values {
		s.skipBlanks()
		digits := strings.TrimPrefix(s.rest, "0x")
		end, value := 0, uint64(0)
		for ; end < len(digits); end++ {
			digit, ok := hexDigit(digits[end])
			if !ok {
				break
			}
			value = value<<4 | uint64(digit)
		}
		if end == 0 || end > 16 || end < len(digits) && digits[end] != ' ' || len(digits) == len(s.rest) {
			s.expected(fmt.Sprintf("cell %d of %d", i+1, n))
			return nil
		}
		values[i], s.rest = value, digits[end:]
	}
	return values
}

func hexDigit(c byte) (value byte, ok bool) {
	if isDigit(c) {
		return c - '0', true
	}
	c |= 'a' - 'A'
	return c - 'a' + 10, 'a' <= c && c <= 'f'
}
