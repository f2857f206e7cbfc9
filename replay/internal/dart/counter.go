package dart

import (
	"errors"
	"math"
	"strconv"

	"github.com/replay/replay/core"
)

// A Count says how often an edge was taken. Larger is hotter.
type Count int32

const (
	// Ran is the count of an edge that was taken, in the first VMs, which did not keep how often.
	Ran Count = -1
	// Overflowed is the count of an edge that was taken 2^30 times or more.
	Overflowed Count = math.MaxInt32
)

// Exact reports whether the count is a number.
func (c Count) Exact() bool { return c != Ran && c != Overflowed }

func (c Count) String() string { return string(c.append(nil)) }

func (c Count) append(text []byte) []byte {
	switch c {
	case Ran:
		return append(text, "ran"...)
	case Overflowed:
		return append(text, "overflowed"...)
	default:
		return strconv.AppendInt(text, int64(c), 10)
	}
}

// heat orders counts: an edge that ran did so at least once.
func (c Count) heat() int32 {
	if c == Ran {
		return 1
	}
	return int32(c)
}

// A Counter is one place in unoptimized code that counts an edge.
type Counter struct {
	Function  string       // Class.name, with "?" for a part that cannot be read
	Site      core.Address // of the pool load's first instruction
	PoolIndex int
	Edge      int          // the index in the counter's array: 0 where each counter has its own
	Address   core.Address // of the word that holds the count
	Count     Count
}

// Why a sound sequence counts no edge.
var (
	errPoolOffset  = errors.New("its offset is not that of an entry of the pool")
	errNotArray    = errors.New("the pool entry is not a mutable Array in old space")
	errNotOwnArray = errors.New("the array's length is not 1, " +
		"and this version keeps each counter in an array of its own")
	errElement = errors.New("its offset is not that of an element of the array")
	errNotSmi  = errors.New("the array's element is not a small integer")
)

// index returns which word of an object's data lies at an offset from its tagged pointer, or -1.
func index(offset, data int64) int {
	distance := heapObjectTag + offset - data
	if distance < 0 || distance%wordSize != 0 {
		return -1
	}
	return int(distance / wordSize)
}

// follow goes through a pool to the count of the sequence at site. The error says why there is
// none; memory that is absent fails the walk.
func (h *heap) follow(p pool, site core.Address, s sequence) (Counter, error) {
	c := Counter{Site: site, PoolIndex: index(s.poolOffset, h.poolData), Edge: index(s.elementOffset, h.arrayData)}
	if c.PoolIndex < 0 || c.PoolIndex >= p.length {
		return c, errPoolOffset
	}
	entry := h.valueAt(core.Address(p.self).Add(s.poolOffset))
	if !entry.isOld() || !h.is(entry, &h.array) {
		return c, errNotArray
	}
	length := field(h.array.at(entry), "length")
	if c.Edge < 0 || c.Edge >= int(length.smi()) || !length.isSmi() {
		return c, errElement
	}
	if !h.arrayPerFunction && length.smi() != 1 {
		return c, errNotOwnArray
	}
	c.Address = core.Address(entry).Add(s.elementOffset)
	switch count := h.valueAt(c.Address); {
	case !count.isSmi():
		return c, errNotSmi
	case s.saturating && count != 0:
		c.Count = Ran
	case count.smi() < 0:
		c.Count = Overflowed
	default:
		c.Count = Count(count.smi())
	}
	return c, nil
}
