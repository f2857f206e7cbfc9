package objfile

import (
	"cmp"
	"debug/pe"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"sort"
	"strings"
	"sync"

	"github.com/replay/replay/core/internal/source"
)

// debug/pe is used for its structures only: it reads a file, not an image in another process's memory.

var errNotPE = errors.New("not a Windows program or library")

// An rva is a distance from the start of a loaded image.
type rva = uint32

// peHeaders are the headers of a Windows program or library. They are the same on disk and in memory.
type peHeaders struct {
	wordSize    int
	stamp       uint32
	imageSize   uint32
	headerSize  uint32
	directories [16]pe.DataDirectory
	sections    []pe.SectionHeader32
}

func decode(read readFunc, offset uint64, into any) error {
	b, err := read(offset, binary.Size(into))
	if err != nil {
		return err
	}
	_, err = binary.Decode(b, binary.LittleEndian, into)
	return err
}

func parsePEHeaders(read readFunc) (*peHeaders, error) {
	const wideMagic, narrowMagic, maxSections = 0x20b, 0x10b, 96
	var dos struct {
		Magic    [2]byte
		_        [58]byte
		HeaderAt uint32
	}
	if err := decode(read, 0, &dos); err != nil || string(dos.Magic[:]) != "MZ" {
		return nil, cmp.Or(err, errNotPE)
	}
	var nt struct {
		Signature [4]byte
		pe.FileHeader
		Magic uint16
	}
	if err := decode(read, uint64(dos.HeaderAt), &nt); err != nil {
		return nil, err
	}
	if string(nt.Signature[:]) != "PE\x00\x00" || nt.NumberOfSections > maxSections {
		return nil, errNotPE
	}
	h := &peHeaders{stamp: nt.TimeDateStamp, sections: make([]pe.SectionHeader32, nt.NumberOfSections)}
	optionalAt := uint64(dos.HeaderAt) + uint64(len(nt.Signature)+binary.Size(nt.FileHeader))
	var err error
	var directories uint32
	switch nt.Magic {
	case wideMagic:
		var o pe.OptionalHeader64
		err = decode(read, optionalAt, &o)
		h.wordSize, h.imageSize, h.headerSize = 8, o.SizeOfImage, o.SizeOfHeaders
		h.directories, directories = o.DataDirectory, o.NumberOfRvaAndSizes
	case narrowMagic:
		var o pe.OptionalHeader32
		err = decode(read, optionalAt, &o)
		h.wordSize, h.imageSize, h.headerSize = 4, o.SizeOfImage, o.SizeOfHeaders
		h.directories, directories = o.DataDirectory, o.NumberOfRvaAndSizes
	default:
		return nil, errNotPE
	}
	clear(h.directories[min(directories, uint32(len(h.directories))):])
	if err := cmp.Or(err, decode(read, optionalAt+uint64(nt.SizeOfOptionalHeader), h.sections)); err != nil {
		return nil, err
	}
	return h, nil
}

func isWritable(s pe.SectionHeader32) bool { return s.Characteristics&pe.IMAGE_SCN_MEM_WRITE != 0 }

// peObject is an [Object] on Windows.
type peObject struct {
	*peHeaders
	memory  Memory
	base    source.Address
	exports func() (*peExports, error)
}

func loadPE(memory Memory, m Mapping) (Object, error) {
	h, err := parsePEHeaders(func(offset uint64, n int) ([]byte, error) {
		return memory.Read(m.Base+source.Address(offset), n)
	})
	if err != nil {
		return nil, err
	}
	if h.wordSize != m.Format.WordSize {
		return nil, fmt.Errorf("it is a %d-bit library in a %d-bit dump; take the dump with a %[1]d-bit tool",
			8*h.wordSize, 8*m.Format.WordSize)
	}
	o := &peObject{peHeaders: h, memory: memory, base: m.Base}
	o.exports = sync.OnceValues(o.readExports)
	return o, nil
}

func (o *peObject) at(offset rva) source.Address { return o.base + source.Address(offset) }

func (o *peObject) Data() (start, end source.Address) {
	for _, s := range o.sections {
		if at := o.at(s.VirtualAddress); isWritable(s) && start == 0 {
			start, end = at, at+source.Address(s.VirtualSize)
		}
	}
	return start, end
}

// UnwindIndex returns .pdata.
func (o *peObject) UnwindIndex() (start, end source.Address) {
	d := o.directories[pe.IMAGE_DIRECTORY_ENTRY_EXCEPTION]
	return o.at(d.VirtualAddress), o.at(d.VirtualAddress) + source.Address(d.Size)
}

// peExports is the end of an IMAGE_EXPORT_DIRECTORY. The names are sorted, and each has the
// ordinal of its address in the same place of another table.
type peExports struct {
	_                          [20]byte
	AddressCount, NameCount    uint32
	Addresses, Names, Ordinals rva
}

func (o *peObject) readExports() (*peExports, error) {
	const maxExports = 1 << 16 // an ordinal has 16 bits
	var e peExports
	d := o.directories[pe.IMAGE_DIRECTORY_ENTRY_EXPORT]
	if d.Size == 0 {
		return &e, nil
	}
	read := func(offset uint64, n int) ([]byte, error) { return o.memory.Read(o.at(rva(offset)), n) }
	if err := decode(read, uint64(d.VirtualAddress), &e); err != nil {
		return nil, fmt.Errorf("export table: %w", err)
	}
	if e.NameCount > maxExports || e.AddressCount > maxExports {
		return nil, errors.New("the export table is damaged")
	}
	return &e, nil
}

func (o *peObject) tableEntry(table rva, i, size int) (uint32, error) {
	b, err := o.memory.Read(o.at(table).Add(int64(i*size)), size)
	switch {
	case err != nil:
		return 0, err
	case size == 2:
		return uint32(binary.LittleEndian.Uint16(b)), nil
	}
	return binary.LittleEndian.Uint32(b), nil
}

func (o *peObject) Export(name string) (Symbol, error) {
	e, err := o.exports()
	if err != nil {
		return Symbol{}, err
	}
	for low, high := 0, int(e.NameCount); low < high; {
		mid := (low + high) / 2
		nameAt, err := o.tableEntry(e.Names, mid, 4)
		if err != nil {
			return Symbol{}, err
		}
		found, err := o.memory.CString(o.at(nameAt), maxSymbolName)
		if err != nil {
			return Symbol{}, err
		}
		switch strings.Compare(found, name) {
		case -1:
			low = mid + 1
		case 1:
			high = mid
		default:
			return o.exportAt(e, mid, name)
		}
	}
	return Symbol{}, ErrNoSymbol
}

func (o *peObject) exportAt(e *peExports, i int, name string) (Symbol, error) {
	ordinal, err := o.tableEntry(e.Ordinals, i, 2)
	if err != nil {
		return Symbol{}, err
	}
	if ordinal >= e.AddressCount {
		return Symbol{}, errors.New("the export table is damaged")
	}
	offset, err := o.tableEntry(e.Addresses, int(ordinal), 4)
	if err != nil {
		return Symbol{}, err
	}
	if d := o.directories[pe.IMAGE_DIRECTORY_ENTRY_EXPORT]; offset-d.VirtualAddress < d.Size {
		return Symbol{}, ErrNoSymbol // the entry only forwards to another library
	}
	return Symbol{Name: name, Address: o.at(offset)}, nil
}

// Functions takes each export's extent from .pdata, since the export table has none. So code that
// is not exported is never named after its neighbour.
func (o *peObject) Functions([]source.Address) iter.Seq[Function] {
	const rowSize = 12 // of a RUNTIME_FUNCTION on x64
	return func(yield func(Function) bool) {
		e, err := o.exports()
		if err != nil {
			return
		}
		start, end := o.UnwindIndex()
		rows, errRows := o.memory.Peek(start, int(end-start))
		names, errNames := o.memory.Peek(o.at(e.Names), 4*int(e.NameCount))
		ordinals, errOrdinals := o.memory.Peek(o.at(e.Ordinals), 2*int(e.NameCount))
		addresses, errAddresses := o.memory.Peek(o.at(e.Addresses), 4*int(e.AddressCount))
		if cmp.Or(errRows, errNames, errOrdinals, errAddresses) != nil {
			return
		}
		order, i := binary.LittleEndian, 0
		name := func() string {
			text, _ := o.memory.PeekCString(o.at(order.Uint32(names[4*i:])), maxSymbolName) // "" if absent
			return text
		}
		for i = range int(e.NameCount) {
			ordinal := int(order.Uint16(ordinals[2*i:]))
			if ordinal >= int(e.AddressCount) {
				continue
			}
			begin := order.Uint32(addresses[4*ordinal:])
			row, found := sort.Find(len(rows)/rowSize, func(row int) int {
				return cmp.Compare(begin, order.Uint32(rows[row*rowSize:]))
			})
			if !found {
				continue
			}
			size := uint64(order.Uint32(rows[row*rowSize+4:]) - begin)
			if !yield(Function{Start: o.at(begin), Size: size, Name: name}) {
				return
			}
		}
	}
}
