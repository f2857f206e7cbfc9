package core

import (
	"bytes"
	"fmt"
)

const (
	pageSize = 4096

	// Each hint remembers the segment last used for the pages that hash to it.
	hintCount = 2048

	// maxCopy bounds a read that has to be assembled from pieces.
	maxCopy = 1 << 28
)

func hintFor(a Address) uint { return uint(a>>12^a>>23) % hintCount }

// Read returns the n bytes at a, or a [*Fault]. The result is a view that must
// not be written to; usually nothing is copied or allocated. A packed core
// keeps exactly the bytes that Read returned.
func (im *Image) Read(a Address, n int) ([]byte, error) {
	if b, ok := im.hinted(a, n); ok && im.record == nil {
		return b, nil
	}
	b, err := im.Peek(a, n)
	if err == nil {
		im.record.add(a, n)
	}
	return b, err
}

// Peek is like Read, but a packed core does not keep the bytes. It is for
// scans, probes and secrets.
func (im *Image) Peek(a Address, n int) ([]byte, error) {
	if b, ok := im.hinted(a, n); ok {
		return b, nil
	}
	return gather(a, n, im.piece)
}

func (im *Image) hinted(a Address, n int) ([]byte, bool) {
	i := uint(im.hints[hintFor(a)].Load())
	if i >= uint(len(im.segments)) {
		return nil, false
	}
	s := &im.segments[i]
	return slice(s.data, uint64(a-s.Start), uint64(n))
}

// A pieceFunc returns between 1 and n bytes at an address, or an error.
type pieceFunc func(a Address, n int) ([]byte, error)

// gather joins pieces into the n bytes at a.
func gather(a Address, n int, piece pieceFunc) ([]byte, error) {
	if n == 0 {
		return nil, nil
	}
	if n < 0 || a+Address(n) < a {
		return nil, &Fault{Address: a, Reason: Unmapped}
	}
	first, err := piece(a, n)
	if err != nil || len(first) == n {
		return first, err
	}
	// A damaged length must not cost memory, so copy only once all is found.
	pieces := [][]byte{first}
	for done := len(first); done < n; {
		if done > maxCopy {
			return nil, fmt.Errorf("cannot read %d bytes at %v at once: the limit is %d", n, a, maxCopy)
		}
		next, err := piece(a.Add(int64(done)), n-done)
		if err != nil {
			return nil, err
		}
		pieces = append(pieces, next)
		done += len(next)
	}
	return bytes.Join(pieces, nil), nil
}

// piece reads from the dump, or else from the mapped file.
func (im *Image) piece(a Address, n int) ([]byte, error) {
	if b, err := im.heldPiece(a, n); b != nil || err != nil {
		return b, err
	}
	return im.filePiece(a, n)
}

// heldPiece returns nil if the dump itself does not hold the byte at a.
func (im *Image) heldPiece(a Address, n int) ([]byte, error) {
	i := im.segmentIndex(a)
	if i < 0 {
		return nil, nil
	}
	s := &im.segments[i]
	if a-s.Start >= Address(s.Present) {
		return nil, nil
	}
	offset := int64(a - s.Start)
	size := min(int64(n), s.Present-offset)
	if s.data == nil {
		return im.contents.piece(s.offset+offset, int(size))
	}
	im.hints[hintFor(a)].Store(int32(i))
	return s.data[offset : offset+size : offset+size], nil
}

// peekHeld is Peek without the mapped files.
func (im *Image) peekHeld(a Address, n int) ([]byte, error) { return gather(a, n, im.heldOrFault) }

func (im *Image) heldOrFault(a Address, n int) ([]byte, error) {
	if b, err := im.heldPiece(a, n); b != nil || err != nil {
		return b, err
	}
	return nil, &Fault{Address: a, Reason: im.absence(a)}
}

// absence says why the dump itself does not hold the byte at a.
func (im *Image) absence(a Address) Reason {
	s := im.segmentAt(a)
	switch {
	case s == nil:
		return im.packedAbsence(a)
	case int64(a-s.Start) < s.written:
		return CutShort
	}
	return LeftOut
}

// CString reads the NUL-terminated string at a. It is an error if the string
// is longer than limit bytes.
func (im *Image) CString(a Address, limit int) (string, error) {
	s, err := cStringFrom(a, limit, im.piece)
	if err == nil {
		im.record.add(a, len(s)+1)
	}
	return s, err
}

// PeekCString is like CString, but a packed core does not keep the bytes.
func (im *Image) PeekCString(a Address, limit int) (string, error) {
	return cStringFrom(a, limit, im.piece)
}

func cStringFrom(a Address, limit int, piece pieceFunc) (string, error) {
	var text []byte
	for len(text) <= limit {
		b, err := piece(a.Add(int64(len(text))), min(limit-len(text), pageSize)+1)
		if err != nil {
			return "", err
		}
		if last, _, ended := bytes.Cut(b, []byte{0}); ended {
			return string(text) + string(last), nil
		}
		text = append(text, b...)
	}
	return "", fmt.Errorf("the string at %v does not end within %d bytes", a, limit)
}

// Pointer reads the pointer at a.
func (im *Image) Pointer(a Address) (Address, error) {
	b, err := im.Read(a, im.PointerSize)
	if err != nil {
		return 0, err
	}
	return Address(im.format().word(b, 0)), nil
}
