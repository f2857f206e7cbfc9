package objfile

import (
	"debug/pe"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/replay/replay/core/internal/source"
)

// peFile is a Windows library on disk. Only a small dump needs one: a full dump holds its libraries whole.
type peFile struct {
	*peHeaders
	data      []byte
	relocated func() []rva // the words that the loader changes, sorted
}

func newPEFile(h *peHeaders, data []byte) *peFile {
	f := &peFile{peHeaders: h, data: data}
	f.relocated = sync.OnceValue(f.readRelocations)
	return f
}

// isMappedAs goes by the time stamp and the size, as Microsoft's debuggers and symbol servers do.
func (f *peFile) isMappedAs(r source.FileRange) bool {
	return f.stamp == r.Stamp && source.Address(f.imageSize) == r.End-r.Start
}

// bytesAt returns the file's bytes for an offset in the image, up to the end of their section.
func (f *peFile) bytesAt(offset rva) (b []byte, writable bool) {
	if offset < f.headerSize {
		b, _ = source.Slice(f.data, uint64(offset), uint64(f.headerSize-offset))
		return b, false
	}
	for _, s := range f.sections {
		if into, size := offset-s.VirtualAddress, min(s.VirtualSize, s.SizeOfRawData); into < size {
			b, _ = source.Slice(f.data, uint64(s.PointerToRawData)+uint64(into), uint64(size-into))
			return b, isWritable(s)
		}
	}
	return nil, false
}

// constantAt stops at the next word that the loader fills in: an address, or a slot of the import table.
func (f *peFile) constantAt(distance source.Address) []byte {
	if distance >= source.Address(f.imageSize) {
		return nil
	}
	offset := rva(distance)
	b, writable := f.bytesAt(offset)
	if writable {
		return nil
	}
	stopAt := func(start rva, size uint32) {
		if size > 0 && start+size > offset {
			b = b[:min(uint32(len(b)), max(start, offset)-offset)]
		}
	}
	imports := f.directories[pe.IMAGE_DIRECTORY_ENTRY_IAT]
	stopAt(imports.VirtualAddress, imports.Size)
	words, wordSize := f.relocated(), uint32(f.wordSize)
	if i, _ := slices.BinarySearch(words, offset-min(offset, wordSize-1)); i < len(words) {
		stopAt(words[i], wordSize)
	}
	return b
}

// readRelocations decodes .reloc: for each page its offset, the block's size, and 16-bit entries.
func (f *peFile) readRelocations() (words []rva) {
	const headSize, typeShift, offsetMask = 8, 12, 0xfff
	d, order := f.directories[pe.IMAGE_DIRECTORY_ENTRY_BASERELOC], binary.LittleEndian
	b, _ := f.bytesAt(d.VirtualAddress)
	for b = b[:min(uint32(len(b)), d.Size)]; len(b) >= headSize; {
		page, size := order.Uint32(b), order.Uint32(b[4:])
		if size < headSize || size > uint32(len(b)) {
			break
		}
		for at := uint32(headSize); at+2 <= size; at += 2 {
			if entry := order.Uint16(b[at:]); entry>>typeShift != 0 { // type 0 is padding
				words = append(words, page+rva(entry&offsetMask))
			}
		}
		b = b[size:]
	}
	slices.Sort(words)
	return words
}
