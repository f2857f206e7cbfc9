package core

import (
	"fmt"
	"iter"

	"github.com/replay/replay/core/internal/spool"
)

// scanPiece is as much as a scan copies at once from a dump that is not mapped.
const scanPiece = 64 << 10

// Scan yields the memory that the dump itself holds, in address order and in pieces that start
// at multiples of align, a power of two. Like [Image.Peek] it leaves no trace in a packed core.
// It passes over what cannot be read.
func (im *Image) Scan(align int) iter.Seq2[Address, []byte] {
	return func(yield func(Address, []byte) bool) {
		defer spool.ReadAhead(im.memory.Contents)()
		for _, s := range im.memory.Segments {
			for offset := int64(-s.Start % Address(align)); offset < s.Present; offset += scanPiece {
				at := s.Start.Add(offset)
				piece, err := im.memory.Peek(at, int(min(scanPiece, s.Present-offset)))
				if err == nil && !yield(at, piece) {
					return
				}
			}
		}
	}
}

// Unscanned returns an error if the dump is cut short, so that a scan may have missed something.
func (im *Image) Unscanned() error {
	if im.MissingBytes() == 0 {
		return nil
	}
	return fmt.Errorf("the dump is cut short, so its last %d bytes could not be searched", im.MissingBytes())
}
