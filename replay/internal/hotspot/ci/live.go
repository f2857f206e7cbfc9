package ci

import (
	"bytes"
	"math"

	"github.com/replay/replay/core"
	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/hotspot"
)

// countOf fits a count to a line of the file, which a compiler may divide by.
func countOf(n int64) int32 { return int32(min(max(n, 1), math.MaxInt32)) }

func (b *builder) liveMethod(m hotspot.Method) {
	profiled := false
	b.attempt(methodPart, func() {
		line := b.methodState(m)
		if line == nil {
			return
		}
		line.InterpreterInvocations = countOf(m.Heat().Invocations)
		line.InstructionsSize = -1
		if counters := m.Counters(); !counters.IsNull() {
			line.InterpreterThrowouts = int32(counters.Uint("_interpreter_throwout_count"))
		}
		profiled = !m.Profile().IsNull()
		b.add(line)
	})
	if profiled {
		b.attempt(profilePart, func() {
			line := b.liveCells(m)
			b.resolveLiveCells(line)
			b.add(line)
		})
	}
}

// liveCells returns a method's profile as a compiler would copy it now, but for its lists.
func (b *builder) liveCells(m hotspot.Method) *replay.MethodData {
	live, hot := m.Profile(), m.Heat()
	line := &replay.MethodData{Method: b.methodRef(m), State: immature}
	if b.dialect.MethodList {
		line.Cells = live.Cells()
	} else {
		line.Cells = live.BytecodeCells()
	}
	if hot.IsMature() {
		line.State = mature
	}
	// The count is what the compiler divides those of the call sites by.
	count, _ := live.Invocations()
	if count == 0 || b.vm.Constant("replay::version") == 0 {
		count = hot.Invocations
	}
	line.Count = countOf(count)

	header := live.Address
	if b.vm.Has("MethodData::CompilerCounters") {
		header = live.AddressOf("_compiler_counters")
	}
	line.Orig = bytes.Clone(b.vm.Bytes(header, b.origSize()))
	return line
}

// resolveLiveCells lists the cells of a live profile, which point to the VM's own objects.
func (b *builder) resolveLiveCells(line *replay.MethodData) {
	b.resolveCells(line, b.vm.ClassAt, func(at core.Address) replay.Method { return b.methodRef(b.vm.MethodAt(at)) })
}
