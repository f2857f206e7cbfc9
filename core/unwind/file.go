package unwind

import (
	"bytes"

	"github.com/replay/replay/core"
	"github.com/replay/replay/core/internal/objfile"
	"github.com/replay/replay/core/internal/spool"
)

// FunctionInFile is [Locate] with no image: it names the code at an offset from a library's base.
// It returns "" unless the file holds the given instructions there, as another build would not.
func FunctionInFile(path string, offset uint64, instructions string) (name string) {
	contents, err := spool.MapRegular(path)
	if err != nil {
		return ""
	}
	defer contents.Close()
	_ = core.Guard(func() { // a file that is being replaced gives no name
		library, pc := objfile.ParseFile(contents.Whole()), core.Address(offset)
		if !bytes.HasPrefix(library.ConstantAt(0, pc), []byte(instructions)) {
			return
		}
		for f := range library.Functions(0, []core.Address{pc}) {
			name = demangled(f.Name())
			return
		}
	})
	return name
}
