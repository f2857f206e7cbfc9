package core

import (
	"bytes"
	"maps"
	"math/bits"
	"slices"
	"sync"
)

// A recording is what a packed core will hold. A nil recording ignores additions.
type recording struct {
	mu          sync.Mutex
	pages       map[Address]*pageBits
	substitutes []substitute
}

// pageBits has a bit for each byte of a page.
type pageBits [pageSize / 64]uint64

type substitute struct {
	start Address
	data  []byte
}

func newRecording() *recording { return &recording{pages: map[Address]*pageBits{}} }

func (r *recording) add(a Address, n int) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for n > 0 {
		page := r.pages[a&^(pageSize-1)]
		if page == nil {
			page = new(pageBits)
			r.pages[a&^(pageSize-1)] = page
		}
		count := min(n, 64-int(a%64))
		page[a%pageSize/64] |= (1<<count - 1) << (a % 64)
		a, n = a.Add(int64(count)), n-count
	}
}

// Substitute makes a packed core hold data at a, whatever the dump has there
// and whether or not that is read. It does not change what Read returns.
func (im *Image) Substitute(a Address, data []byte) {
	r := im.record
	if r == nil {
		return
	}
	r.add(a, len(data))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.substitutes = append(r.substitutes, substitute{a, bytes.Clone(data)})
}

// A span is a range of addresses.
type span struct{ start, end Address }

// spans returns what was recorded as maximal runs, in address order.
func (r *recording) spans() []span {
	var all []span
	for _, page := range slices.Sorted(maps.Keys(r.pages)) {
		for i, word := range r.pages[page] {
			for a := page + Address(64*i); word != 0; {
				skip := bits.TrailingZeros64(word)
				count := bits.TrailingZeros64(^(word >> skip))
				start := a + Address(skip)
				a, word = start+Address(count), word>>(skip+count)
				if last := len(all) - 1; last >= 0 && all[last].end == start {
					all[last].end = a
				} else {
					all = append(all, span{start, a})
				}
			}
		}
	}
	return all
}
