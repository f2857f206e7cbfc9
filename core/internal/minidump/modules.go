package minidump

import (
	"encoding/binary"
	"unicode/utf16"

	"github.com/replay/replay/core/internal/source"
)

func (p *parser) modules() error {
	const entrySize = 108
	entries, err := p.list(moduleListStream, entrySize)
	for _, e := range entries {
		base := source.Address(e.u64(0))
		size, stamp, name := e.u32(8), e.u32(16), e.u32(20)
		r := source.FileRange{Start: base, End: base.Add(int64(size)), Path: p.text(uint64(name)), Stamp: stamp}
		if r.Start < r.End && r.Path != "" {
			p.process.Files = append(p.process.Files, r)
		}
	}
	return err
}

// text reads a MINIDUMP_STRING. It returns "" if that is cut or is longer than any path.
func (p *parser) text(offset uint64) string {
	// All strings together are bounded too, since every entry may point to the same long one.
	const maxPathBytes, maxTotal = 64 << 10, 64 << 20
	head := p.first(location{offset: offset, size: 4}, 4)
	if head == nil || head.u32(0) > maxPathBytes || p.textSize > maxTotal {
		return ""
	}
	p.textSize += int(head.u32(0))
	b := p.first(location{offset: offset + 4, size: maxPathBytes}, int(head.u32(0)))
	units := make([]uint16, len(b)/2)
	for i := range units {
		units[i] = binary.LittleEndian.Uint16(b[2*i:])
	}
	return source.CString([]byte(string(utf16.Decode(units))))
}
