package core

import (
	"fmt"
	"iter"
)

// scanPiece is as much as a scan copies at once from a dump that is not mapped.
const scanPiece = 64 << 10

// Scan yields the memory that the dump itself holds, in address order and in pieces that start
// at multiples of align, a power of two. Like [Image.Peek] it leaves no trace in a packed core.
// It passes over what cannot be read.
func (im *Image) Scan(align int) iter.Seq2[Address, []byte] {
	return func(yield func(Address, []byte) bool) {
		if mapping := im.contents.whole(); mapping != nil {
			adviseNormal(mapping)
			defer adviseRandom(mapping)
		}
		for i := range im.segments {
			s := &im.segments[i]
			for offset := int64(-s.Start % Address(align)); offset < s.Present; offset += scanPiece {
				at := s.Start.Add(offset)
				if piece, err := im.peekHeld(at, int(min(scanPiece, s.Present-offset))); err == nil && !yield(at, piece) {
					return
				}
			}
		}
	}
}

// Unscanned returns an error if the dump is cut short, so that a scan may have missed something.
func (im *Image) Unscanned() error {
	if im.missing == 0 {
		return nil
	}
	return fmt.Errorf("the dump is cut short, so its last %d bytes could not be searched", im.missing)
}

// Unrecorded returns a view of the image in which every read is a [Image.Peek]. It is for
// probing memory that may be anything with code that was written to Read. Do not close it.
func (im *Image) Unrecorded() *Image {
	if im.record == nil {
		return im
	}
	return &Image{
		OS: im.OS, Arch: im.Arch,
		Machine: im.Machine, PointerSize: im.PointerSize, ByteOrder: im.ByteOrder, PID: im.PID, Signal: im.Signal, Threads: im.Threads,
		options: im.options, contents: im.contents, segments: im.segments, missing: im.missing,
		fileRanges: im.fileRanges, auxv: im.auxv, modules: im.modules, packed: im.packed, absences: im.absences,
	}
}
