package gather

import (
	"path/filepath"
	"sync"

	"github.com/replay/replay/core"
	"github.com/replay/replay/core/unwind"
	"github.com/replay/replay/replay/internal/crash"
)

// names looks up the frames that a VM left unnamed, as some builds of JDK 8 do although they have
// symbols. A log then has the signature that its core has. Each frame is looked up once.
type names struct {
	known sync.Map // from a namedPlace to a func() string
}

type namedPlace struct {
	crash.UnnamedCode
	offset uint64
}

func (n *names) complete(c *crash.Crash, opts core.Options) {
	place := namedPlace{c.Unnamed, c.Frame.Offset}
	if place.Library == "" {
		return
	}
	lookUp, _ := n.known.LoadOrStore(place, sync.OnceValue(func() string { return place.function(opts) }))
	if lookUp, ok := lookUp.(func() string); ok {
		c.Frame.Symbol = lookUp()
	}
}

func (p namedPlace) function(opts core.Options) string {
	var paths []string
	if opts.Locate != nil {
		paths = opts.Locate(p.Library)
	}
	for _, path := range append(paths, filepath.Join(opts.Sysroot, filepath.Clean(p.Library))) {
		if name := unwind.FunctionInFile(path, p.offset, p.Instructions); name != "" {
			return name
		}
	}
	return ""
}
