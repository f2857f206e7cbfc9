package core

import (
	"errors"
	"sort"

	"github.com/replay/replay/core/internal/source"
)

// Read returns the n bytes at a, or a [*Fault]. The result is a view that must
// not be written to; usually nothing is copied or allocated. A packed core
// keeps exactly the bytes that Read returned.
func (im *Image) Read(a Address, n int) ([]byte, error) {
	if b, ok := im.memory.Hinted(a, n); ok && im.record == nil {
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
	if b, ok := im.memory.Hinted(a, n); ok {
		return b, nil
	}
	if n < 0 || a+Address(n) < a {
		return nil, &Fault{Address: a, Reason: Unmapped}
	}
	return source.Gather(a, n, im.piece)
}

// piece reads from the dump, or else from the mapped file.
func (s *shared) piece(a Address, n int) ([]byte, error) {
	b, err := s.memory.Piece(a, n)
	if err != nil && errors.Is(err, source.ErrAbsent) {
		return s.filePiece(a, n)
	}
	return b, err
}

// absence says why the dump itself does not hold the byte at a.
func (s *shared) absence(a Address) Reason {
	if segment := s.memory.At(a); segment != nil {
		if into := int64(a - segment.Start); into >= segment.Present && into < segment.Written {
			return CutShort
		}
		if s.process.Live && segment.Present > 0 {
			return Changed
		}
		return LeftOut
	}
	if pack := s.process.Pack; pack != nil {
		if i := sort.Search(len(pack.Absences), func(i int) bool { return pack.Absences[i].Start > a }); i > 0 {
			return Reason(pack.Absences[i-1].Reason)
		}
	}
	if s.process.Partial {
		return LeftOut
	}
	return Unmapped
}

// Mapped reports whether the process had memory at a, whether or not the dump holds it.
// A [Image.Partial] dump does not say, so there any address may have been.
func (im *Image) Mapped(a Address) bool {
	return im.absence(a) != Unmapped || im.files().rangeAt(a) != nil
}

// CString reads the NUL-terminated string at a. It is an error if the string
// is longer than limit bytes.
func (im *Image) CString(a Address, limit int) (string, error) {
	s, err := im.PeekCString(a, limit)
	if err == nil {
		im.record.add(a, len(s)+1)
	}
	return s, err
}

// PeekCString is like CString, but a packed core does not keep the bytes.
func (im *Image) PeekCString(a Address, limit int) (string, error) {
	return source.GatherString(a, limit, im.piece)
}

// Pointer reads the pointer at a.
func (im *Image) Pointer(a Address) (Address, error) {
	b, err := im.Read(a, im.PointerSize)
	if err != nil {
		return 0, err
	}
	return Address(im.process.Word(b, 0)), nil
}
