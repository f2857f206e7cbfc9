package minidump

import (
	"debug/elf"
	"slices"

	"github.com/replay/replay/core/internal/source"
)

// MINIDUMP_THREAD.
const threadSize, threadStackAt, threadContextAt = 48, 24, 40

func (p *parser) threads() error {
	const maxThreads = 1 << 20
	entries, err := p.list(threadListStream, threadSize)
	if len(entries) > maxThreads {
		return damaged("it lists more threads than a process can have")
	}
	for _, e := range entries {
		t := source.Thread{ID: int(e.u32(0)), Registers: p.registers(e.location(threadContextAt))}
		p.process.Threads = append(p.process.Threads, t)
	}
	p.exception()
	p.nameThreads()
	return err
}

// nameThreads reads the names that threads gave themselves. Only a verdict without memory needs them.
func (p *parser) nameThreads() {
	const entrySize = 12
	entries, _ := p.list(threadNamesStream, entrySize) // a damaged list costs only the names
	names := map[int]uint64{}
	for _, e := range entries {
		names[int(e.u32(0))] = e.u64(4)
	}
	for i, t := range p.process.Threads {
		if at, named := names[t.ID]; named {
			p.process.Threads[i].Name = p.text(at)
		}
	}
}

// exception puts first the thread that raised it, with its registers as they were then.
// The list of threads has them as they were in the handler that wrote the dump.
func (p *parser) exception() {
	const size, recordAt, contextAt = 168, 8, 160
	e := p.stream(exceptionStream, size)
	if e == nil {
		return
	}
	process := p.process
	process.Signal, _ = DecodeException(e[recordAt:])
	if process.WordSize == 4 { // the writer extends the sign
		process.Signal.Address = source.Address(uint32(process.Signal.Address))
	}
	faulting := source.Thread{ID: int(e.u32(0)), Registers: p.registers(e.location(contextAt))}
	others := slices.DeleteFunc(process.Threads, func(t source.Thread) bool { return t.ID == faulting.ID })
	process.Threads = slices.Insert(others, 0, faulting)
}

// A slot is where a CONTEXT has a register. One of size 0 stands for a register that it lacks.
type slot struct{ at, size int }

func slots(size int, offsets ...int) (all []slot) {
	for _, at := range offsets {
		all = append(all, slot{at, size})
	}
	return all
}

// contextSlots lists the registers in the order of [source.Thread].
func contextSlots(machine elf.Machine) []slot {
	switch machine {
	case elf.EM_X86_64:
		return slices.Concat(
			slots(8, 0xf0, 0xe8, 0xe0, 0xd8, 0xa0, 0x90, 0xd0, 0xc8, 0xc0, 0xb8), // r15 to r12, rbp, rbx, r11 to r8
			slots(8, 0x78, 0x80, 0x88, 0xa8, 0xb0),                               // rax, rcx, rdx, rsi, rdi
			[]slot{{}, {0xf8, 8}, {0x38, 2}, {0x44, 4}, {0x98, 8}, {0x42, 2}},    // rip, cs, eflags, rsp, ss
			[]slot{{}, {}},                   // the bases of fs and gs
			slots(2, 0x3a, 0x3c, 0x3e, 0x40), // ds, es, fs, gs
		)
	case elf.EM_386:
		return slices.Concat(
			slots(4, 0xa4, 0xac, 0xa8, 0xa0, 0x9c, 0xb4, 0xb0), // ebx, ecx, edx, esi, edi, ebp, eax
			slots(4, 0x98, 0x94, 0x90, 0x8c),                   // ds, es, fs, gs
			[]slot{{}},
			slots(4, 0xb8, 0xbc, 0xc0, 0xc4, 0xc8), // eip, cs, eflags, esp, ss
		)
	default:
		var all []slot
		for i := range 33 { // x0 to x30, sp, pc
			all = append(all, slot{8 + 8*i, 8})
		}
		return append(all, slot{4, 4})
	}
}

// registers returns nil for a thread with no context, as the one that wrote the dump may be.
func (p *parser) registers(l location) []uint64 {
	needed := 0
	for _, s := range p.context {
		needed = max(needed, s.at+s.size)
	}
	context := p.first(l, needed)
	if context == nil {
		return nil
	}
	registers := make([]uint64, len(p.context))
	for i, s := range p.context {
		switch s.size {
		case 2:
			registers[i] = uint64(context.u16(s.at))
		case 4:
			registers[i] = uint64(context.u32(s.at))
		case 8:
			registers[i] = context.u64(s.at)
		}
	}
	return registers
}
