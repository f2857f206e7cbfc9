package dalvik

import (
	"debug/elf"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/replay/replay/core"
	"github.com/replay/replay/fixtures/standin"
)

// A sparseJIT has only the fields that the reader must have. The rest is zero.
type sparseJIT struct {
	standin.Dalvik
	*standin.Image
	next uint32
}

func (s *sparseJIT) allocate(size uint32) uint32 {
	s.next += size
	return s.next - size
}

// of chooses between a value for 2.3 and one for Android 4.
func (s *sparseJIT) of(gingerbread, later uint32) uint32 {
	if s.Version == "2.3" {
		return gingerbread
	}
	return later
}

// description makes a trace of one nop, and returns its address and the nop's.
func (s *sparseJIT) description() (at, pc uint32) {
	at, method, pc := s.allocate(12), s.allocate(56), s.allocate(4)
	s.Put(at, method, s.of(1<<9|1<<1|1, 1<<8|1), 1)
	s.Put(method+32, pc)
	return at, pc
}

func (s *sparseJIT) order(globals, slot, kind uint32) uint32 {
	at, pc := s.description()
	s.Put(globals+s.Queue+slot%queueSlots*s.of(36, 40), pc, kind, at)
	return at
}

func (s *sparseJIT) compile(entry uint32) uint32 {
	header := s.allocate(24)
	at, pc := s.description()
	code := header + 7
	if s.MIPS {
		code = header + 8
	}
	s.Put(header+4, at-8-(header+4))
	s.Put(entry+4, pc, code)
	return at
}

func TestAnyStateOfASparseJIT(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		s := &sparseJIT{
			rapid.SampledFrom(standin.Dalviks()).Draw(r, "build"),
			&standin.Image{Machine: elf.EM_ARM},
			4 * rapid.Uint32Range(1, 0x3fff0000).Draw(r, "start"),
		}
		if s.MIPS {
			s.Machine = elf.EM_MIPS
		}
		s.Map(s.next, 64<<10)
		size := uint32(1) << rapid.IntRange(2, 10).Draw(r, "table bits")
		globals, table := s.allocate(7000), s.allocate(12*size)
		length, dequeue := rapid.Uint32Range(0, queueSlots).
			Draw(r, "length"),
			rapid.Uint32Range(0, queueSlots-1).
				Draw(r, "dequeue")
		var want []uint32
		for n := range length {
			want = append(want, s.order(globals, dequeue+n, uint32(traceOrder)))
		}
		if length < queueSlots && rapid.Bool().Draw(r, "dequeued") {
			want = append(want, s.order(globals, dequeue+queueSlots-1, uint32(noOrder)))
		}
		cache, compiled := s.allocate(64), rapid.Uint32Range(0, 3).Draw(r, "compiled")
		for i := range compiled {
			want = append(want, s.compile(table+12*(size-1-i)))
		}
		s.Put(globals+4, table)
		s.Put(globals+s.of(16, 20), size, size-1, compiled, 1<<20)
		s.Put(globals+s.of(64, 68), length, 0, (dequeue+length)%queueSlots, dequeue)
		s.Put(globals+s.of(92, 96), cache)
		s.Put(globals+s.of(96, 108), 64, s.next-cache)

		j := mustFind(t, standin.Open(t, s.Write(t)))
		var got []uint32
		for trace := range j.Traces() {
			got = append(got, uint32(trace.Address))
		}
		if _, problems := written(
			t,
			j,
			Style{Verbose: true},
		); !slices.Equal(got, want) || problems != nil ||
			j.Address != core.Address(globals) {
			r.Fatalf("at %v, descriptions %x with problems %v; want %x", j.Address, got, problems, want)
		}
		if !slices.Contains(j.Version.Releases, s.Version) && !j.Version.Assumed {
			r.Fatalf("version %+v", j.Version)
		}
	})
}
