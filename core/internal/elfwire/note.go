package elfwire

import (
	"debug/elf"
	"iter"

	"github.com/replay/replay/core/internal/source"
)

// A Note is one entry of a PT_NOTE segment.
type Note struct {
	Owner string
	Kind  elf.NType
	Data  []byte
}

// Notes yields the notes in b up to the first one that is cut or damaged.
func (f Format) Notes(b []byte) iter.Seq[Note] {
	const headerSize = 12
	return func(yield func(Note) bool) {
		for len(b) >= headerSize {
			ownerSize, dataSize := uint64(f.Order.Uint32(b)), uint64(f.Order.Uint32(b[4:]))
			dataAt := headerSize + align4(ownerSize)
			data, ok := source.Slice(b, dataAt, dataSize)
			if !ok || ownerSize == 0 {
				return
			}
			n := Note{Owner: source.CString(b[headerSize:dataAt]), Kind: elf.NType(f.Order.Uint32(b[8:])), Data: data}
			if !yield(n) {
				return
			}
			b = b[min(uint64(len(b)), dataAt+align4(dataSize)):]
		}
	}
}

func align4(n uint64) uint64 { return (n + 3) &^ 3 }
