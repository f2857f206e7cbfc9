package rebuild

import (
	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/java/classfile"
)

// Pools keeps rebuilt constant pools by their address, for a reader of many methods.
type Pools map[core.Address]classfile.Pool

// Method is [Method], rebuilding each pool only once.
func (p Pools) Method(m hotspot.Method) (*Body, error) {
	return layout.Get(func() *Body {
		pool := m.Pool()
		if p[pool.Address] == nil {
			p[pool.Address] = Pool(pool)
		}
		return &Body{Bytecode: Bytecode(m), Pool: p[pool.Address], lines: readTables(m).lines}
	})
}
