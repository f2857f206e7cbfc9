package unwind

import (
	"encoding/binary"
	"errors"

	"github.com/replay/replay/core"
)

var errDamaged = errors.New("the unwind tables are damaged")

// A cursor decodes DWARF data. After an error it yields zeros; callers check once.
type cursor struct {
	b     []byte
	at    core.Address // of b
	order binary.ByteOrder
	err   error
}

func (c *cursor) fail() { c.b, c.err = nil, errDamaged }

func (c *cursor) take(n uint64) []byte {
	if n > uint64(len(c.b)) {
		c.fail()
		return nil
	}
	b := c.b[:n]
	c.b, c.at = c.b[n:], c.at+core.Address(n)
	return b
}

func (c *cursor) unsigned(size uint64) uint64 {
	switch b := c.take(size); len(b) {
	case 1:
		return uint64(b[0])
	case 2:
		return uint64(c.order.Uint16(b))
	case 4:
		return uint64(c.order.Uint32(b))
	case 8:
		return c.order.Uint64(b)
	}
	return 0
}

func (c *cursor) signed(size uint64) int64 { return extend(c.unsigned(size), 8*size) }

func extend(value, bits uint64) int64 {
	unused := 64 - min(bits, 64)
	return int64(value<<unused) >> unused
}

func (c *cursor) uleb() uint64 {
	value, n := binary.Uvarint(c.b)
	if n <= 0 {
		c.fail()
		return 0
	}
	c.take(uint64(n))
	return value
}

func (c *cursor) sleb() int64 {
	start := c.at
	value := c.uleb()
	return extend(value, 7*uint64(c.at-start))
}

func (c *cursor) block() []byte { return c.take(c.uleb()) }

// Parts of a DW_EH_PE pointer encoding.
const (
	encodingFormat = 0x0f
	encodingSigned = 0x08
	encodingBase   = 0x70
	relativeToSelf = 0x10
)

func (c *cursor) pointer(encoding uint64) core.Address {
	var value core.Address
	if encoding&encodingBase == relativeToSelf {
		value = c.at
	}
	size := uint64(wordSize)
	switch format := encoding & encodingFormat &^ encodingSigned; {
	case format == 1 && encoding&encodingSigned != 0:
		return value.Add(c.sleb())
	case format == 1:
		return value + core.Address(c.uleb())
	case format != 0:
		size = 1 << (format - 1)
	}
	if encoding&encodingSigned != 0 {
		return value.Add(c.signed(size))
	}
	return value + core.Address(c.unsigned(size))
}
