package unwind

import (
	"bytes"
	"errors"

	"github.com/replay/replay/core"
)

var errNoEntry = errors.New("no unwind entry covers the address")

// findRules returns how to undo the frame of the function at pc.
func findRules(im *core.Image, module *core.Module, pc core.Address) (*rules, error) {
	address, err := searchIndex(im, module, pc)
	if err != nil {
		return nil, err
	}
	entry, err := readEntry(im, address)
	if err != nil {
		return nil, err
	}
	idAt := entry.at
	common, err := readCommon(im, idAt-core.Address(entry.unsigned(4)))
	if err != nil {
		return nil, err
	}
	return common.rulesAt(entry, pc)
}

// searchIndex finds the last entry at or before pc in .eh_frame_hdr.
func searchIndex(im *core.Image, module *core.Module, pc core.Address) (core.Address, error) {
	const (
		usualHeader = "\x01\x1b\x03\x3b" // what every linker writes: a table of 32-bit offsets
		headerSize  = 12
	)
	index, end, err := module.UnwindIndex()
	if _, absent := errors.AsType[*core.Fault](err); absent {
		return 0, err
	}
	if err != nil || index == end {
		return 0, errNoEntry
	}
	header, err := im.Read(index, headerSize)
	if err != nil {
		return 0, err
	}
	if !bytes.HasPrefix(header, []byte(usualHeader)) {
		return 0, errNoEntry
	}
	var found core.Address
	for low, high := int64(0), int64(im.ByteOrder.Uint32(header[8:])); low < high; {
		mid := (low + high) / 2
		row, err := im.Read(index.Add(headerSize+8*mid), 8)
		if err != nil {
			return 0, err
		}
		if c := (cursor{b: row, order: im.ByteOrder}); index.Add(c.signed(4)) <= pc {
			low, found = mid+1, index.Add(c.signed(4))
		} else {
			high = mid
		}
	}
	if found == 0 {
		return 0, errNoEntry
	}
	return found, nil
}

// readEntry returns a CIE or an FDE, less its length.
func readEntry(im *core.Image, a core.Address) (*cursor, error) {
	const maxEntrySize = 1 << 20
	b, err := im.Read(a, 4)
	if err != nil {
		return nil, err
	}
	size := im.ByteOrder.Uint32(b)
	if size > maxEntrySize {
		return nil, errDamaged
	}
	b, err = im.Read(a+4, int(size))
	return &cursor{b: b, at: a + 4, order: im.ByteOrder}, err
}

// A commonEntry (CIE) holds what many functions' entries share.
type commonEntry struct {
	codeFactor uint64
	dataFactor int64
	encoding   uint64
	augmented  bool
	initial    rules
}

func readCommon(im *core.Image, a core.Address) (*commonEntry, error) {
	c, err := readEntry(im, a)
	if err != nil {
		return nil, err
	}
	return parseCommon(c)
}

func parseCommon(c *cursor) (*commonEntry, error) {
	if c.unsigned(4) != 0 {
		return nil, errDamaged
	}
	c.take(1) // the versions differ only for register numbers above 127
	augmentation, _, _ := bytes.Cut(c.b, []byte{0})
	c.take(uint64(len(augmentation)) + 1)
	e := &commonEntry{codeFactor: c.uleb(), dataFactor: c.sleb(), augmented: bytes.HasPrefix(augmentation, []byte("z"))}
	e.initial.returnAddress = c.uleb()
	if e.augmented {
		data := cursor{b: c.block(), order: c.order}
		for _, letter := range augmentation {
			switch letter {
			case 'R':
				e.encoding = data.unsigned(1)
			case 'P':
				data.pointer(data.unsigned(1))
			case 'L':
				data.take(1)
			}
		}
	}
	initial, err := e.run(c, 0, 0)
	if err != nil {
		return nil, err
	}
	e.initial = *initial
	return e, nil
}

// rulesAt decodes a function's entry (FDE), from after its CIE pointer.
func (e *commonEntry) rulesAt(c *cursor, pc core.Address) (*rules, error) {
	start, size := c.pointer(e.encoding), c.pointer(e.encoding&encodingFormat)
	if e.augmented {
		c.block()
	}
	if c.err == nil && pc-start >= size {
		return nil, errNoEntry
	}
	return e.run(c, start, pc)
}
