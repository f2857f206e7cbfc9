package hotspot

import (
	"strings"
	"time"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
)

// A CompilerThread is a thread that runs a JIT compiler, whether it is busy or not.
type CompilerThread struct{ Thread }

// AsCompiler returns the thread as a compiler's, if it is one.
func (t Thread) AsCompiler() (CompilerThread, bool) {
	c := CompilerThread{Thread{t.vm, t.vm.At("CompilerThread", t.Address)}}
	if !t.vm.Provides("CompilerThread::_queue") {
		return c, false
	}
	// For any other thread this field lies past the object's end.
	return c, t.vm.ReadIf(c.AddressOf("_queue"), t.vm.looksLikeQueue) && c.QueueName() != ""
}

func (vm *VM) looksLikeQueue(at core.Address) bool {
	name, _ := vm.peek(vm.At("CompileQueue", at).AddressOf("_name"))
	text := strings.ToLower(vm.peekText(name))
	return strings.HasSuffix(text, "queue") && (strings.Contains(text, "compile") || strings.Contains(text, "method"))
}

// Task returns the CompileTask in hand, which is null if the thread is idle.
func (t CompilerThread) Task() layout.Object { return t.Follow("_task", "CompileTask") }

// Queue returns the CompileQueue that the thread serves, with the other threads of its compiler.
func (t CompilerThread) Queue() layout.Object { return t.Follow("_queue", "CompileQueue") }

// QueueName returns the name of the thread's queue, such as "C2 compile queue".
func (t CompilerThread) QueueName() string { return t.vm.Text(t.Queue().Pointer("_name"), maxMessage) }

// LastFree returns the VM's age when the thread finished its previous task, or 0 if that is not recorded.
func (t CompilerThread) LastFree() time.Duration { return t.vm.age(t.Object, "_idle_time") }

// Queued returns the VM's age when a CompileTask was requested, or 0 if that is not recorded.
func (vm *VM) Queued(task layout.Object) time.Duration { return vm.age(task, "_time_queued") }

func (vm *VM) age(o layout.Object, field string) time.Duration {
	const longest = 20 * 365 * 24 * time.Hour
	if !vm.Provides(o.Type.Name + "::" + field) {
		return 0
	}
	d := vm.duration(o.Int(field))
	if d < 0 || d > longest {
		o.Reject(field, "it holds %d, which is no time since the VM started", d)
	}
	return d
}

// ArenaBytes returns the size of the arenas that the thread's compilation works in. No total is kept,
// and no list of them: they are variables of the functions that are running, and known by their shape.
// It is 0 if the thread's own arena is not where the layout says, since the sum would then be too low.
func (t CompilerThread) ArenaBytes(sp core.Address) (total uint64) {
	const resourceAreaSize, maxStack = 64, 64 << 20
	counted := map[core.Address]bool{}
	if base := t.Pointer("_stack_base"); t.OnStack(sp) {
		for at := range t.vm.scan(sp, min(base, sp+maxStack)) {
			total += t.vm.arenaAt(at, counted)
		}
	}
	area := t.Pointer("_resource_area")
	for at := range t.vm.scan(area, area+resourceAreaSize) {
		if t.vm.arenaAt(at, map[core.Address]bool{}) > 0 {
			return total + t.vm.arenaAt(at, counted)
		}
	}
	return 0
}

// arenaAt returns the size of the chunks not yet counted, if an address holds an arena's four pointers:
// its first chunk, its last, and the used and the whole extent of the last. A chunk starts with the
// address of the next and its own length.
func (vm *VM) arenaAt(at core.Address, counted map[core.Address]bool) (size uint64) {
	word := core.Address(vm.Image.PointerSize)
	peek := func(base, i core.Address) core.Address {
		value, _ := vm.peek(base + i*word) // 0 if absent
		return value
	}
	first, last, used, end := peek(at, 0), peek(at, 1), peek(at, 2), peek(at, 3)
	if first == 0 || used <= last || end < used {
		return 0
	}
	if header := end - last - peek(last, 1); header < 2*word || header > 4*word {
		return 0
	}
	var chunks []core.Address
	for chunk := first; len(chunks) == 0 || chunks[len(chunks)-1] != last; chunk = peek(chunk, 0) {
		length := peek(chunk, 1)
		if chunk == 0 || counted[chunk] || length == 0 || length >= chunk || len(chunks) == maxChunks {
			return 0
		}
		if length > maxChunkSize || !vm.Image.Mapped(chunk+length) {
			return 0
		}
		chunks = append(chunks, chunk)
	}
	vm.Bytes(at, int(4*word))
	for _, chunk := range chunks {
		counted[chunk] = true
		size += vm.Words(chunk, 2)[1]
	}
	return size
}

const maxChunks, maxChunkSize = 1 << 20, 1 << 35
