package hotspot

import (
	"encoding/binary"
	"fmt"
	"path"
	"strings"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/crash"
)

const maxMessage = 1 << 10

// declaredOrder is the constant that says that the record's fields lie in the order of the source.
const declaredOrder = "VMError::in_declared_order"

// ErrorKind says why the VM stopped itself. The values are the VM's.
type ErrorKind uint32

// The kinds of [FatalError].
const (
	InternalError ErrorKind = 0xe0000000 + iota
	MallocFailed
	MmapFailed
	MprotectFailed
	JavaHeapExhausted // under -XX:+CrashOnOutOfMemoryError
	ArenaLimitHit     // under the MemLimit compile command
)

// A FatalError is the VM's record of an error that was not a signal.
type FatalError struct {
	Kind            ErrorKind
	Message, Detail string
	File            string // without its folder
	Line            int
	Size            uint64 // of the allocation that failed
}

// Call returns the name of the allocator that failed, or "" if the error is no failed allocation.
func (e *FatalError) Call() string {
	return map[ErrorKind]string{MallocFailed: "malloc", MmapFailed: "mmap", MprotectFailed: "mprotect"}[e.Kind]
}

// Reporter returns the thread that reported a fatal error or signal, if the VM says which.
// It need not be a Java thread.
func (vm *VM) Reporter() (Thread, bool) {
	var at core.Address
	if vm.Provides("VMError::_thread") {
		at = vm.Statics("VMError").Pointer("_thread")
	} else if _, object := vm.errorOnStack(); object != 0 {
		at = vm.At("VMError#1", object).Pointer("_thread")
	}
	return Thread{vm, vm.At("JavaThread", at)}, at != 0
}

// FatalError returns the failed check or allocation that the VM was reporting, or nil.
func (vm *VM) FatalError() *FatalError {
	if !vm.Has("VMError#1") {
		return nil
	}
	if !vm.Provides("VMError::_thread") {
		e, _ := vm.errorOnStack()
		return e
	}
	const reach = 4 << 10
	anchor := vm.Statics("VMError").AddressOf("_thread")
	var file core.Address // the nearest name of a source file, on the side of the fields declared after _thread
	for at, word := range vm.scan(anchor-reach, anchor+reach) {
		if after := vm.Is(declaredOrder); at > anchor == after && (!after || file == 0) && vm.namesSource(word) {
			file = at
		}
	}
	for at := range vm.scan(anchor-reach, anchor+reach) {
		for n := 1; vm.holdsErrorKind(at) && vm.Has(fmt.Sprint("VMError#", n)); n++ {
			if e := vm.readError(vm.At(fmt.Sprint("VMError#", n), 0), at, file); e != nil {
				return e
			}
		}
	}
	return nil
}

// ErrorContexts returns addresses among which is that of the registers that the VM saved at a
// failed check, if it saved any. The C++ compiler decides which.
func (vm *VM) ErrorContexts() (candidates []core.Address) {
	if vm.Provides("VMError::_thread") {
		step := -int64(vm.Image.PointerSize)
		if vm.Is(declaredOrder) {
			step = -step
		}
		for words := int64(1); words <= 3; words++ {
			at := vm.Statics("VMError").AddressOf("_thread").Add(words * step)
			if vm.ReadIf(at, vm.Image.Mapped) {
				candidates = append(candidates, vm.Pointer(at))
			}
		}
	}
	return candidates
}

// ReportedSignal returns the signal that a thread was reporting, with addresses among which is that of its
// registers. It is for a stack that cannot be walked: the record points to both, in the signal's frame.
func (vm *VM) ReportedSignal(t Thread) (signal core.Signal, contexts []core.Address) {
	const reach = 4 << 10
	if !vm.Provides("VMError::_thread") || t.IsNull() {
		return signal, nil
	}
	anchor := vm.Statics("VMError").AddressOf("_thread")
	for at, word := range vm.scan(anchor-reach, anchor+reach) {
		if !t.OnStack(word) {
			continue
		}
		info, _ := vm.Image.Peek(vm.Pointer(at), vm.Image.SiginfoSize()) // nil if absent
		if s, ok := vm.Image.DecodeSignal(info); ok && IsFatal(s) && signal.Number == 0 {
			vm.Bytes(word, len(info))
			signal = s
		} else {
			contexts = append(contexts, word)
		}
	}
	return signal, contexts
}

// errorOnStack looks for JDK 8's record, which is a variable of the function that reports it.
func (vm *VM) errorOnStack() (*FatalError, core.Address) {
	const reach = 16 << 10
	if !vm.Has("VMError#1") {
		return nil, 0
	}
	shape, threads := vm.At("VMError#1", 0), vm.Image.Threads
	if signal := vm.Image.Signal; signal.Name == "SIGABRT" && signal.Code < 0 { // the process aborted itself
		threads = threads[:min(1, len(threads))]
	}
	for _, t := range threads {
		for at, word := range vm.scan(t.SP, t.SP+reach) {
			if !vm.isErrorKind(word) {
				continue
			}
			if file := shape.At(at).AddressOf("_filename"); vm.ReadIf(file, vm.namesSource) {
				if e := vm.readError(shape, at, file); e != nil {
					return e, at
				}
			}
		}
	}
	return nil, 0
}

// firstInt returns the int that lies at the start of a word.
func (vm *VM) firstInt(word core.Address) uint32 {
	if vm.Image.ByteOrder == binary.BigEndian {
		word >>= 8*vm.Image.PointerSize - 32
	}
	return uint32(word)
}

func (vm *VM) isErrorKind(word core.Address) bool {
	kind := ErrorKind(vm.firstInt(word))
	return InternalError <= kind && kind <= ArenaLimitHit
}

func (vm *VM) holdsErrorKind(at core.Address) bool { return vm.ReadIf(at, vm.isErrorKind) }

func (vm *VM) namesSource(text core.Address) bool {
	extension := path.Ext(vm.peekText(text))
	return extension == ".cpp" || extension == ".hpp" || extension == ".h" || extension == ".ad"
}

// readError reads the record with one arrangement of its fields, and returns nil if that makes no sense.
// The fields are placed by the addresses of _id and of _filename, which may be 0.
func (vm *VM) readError(shape layout.Object, id, file core.Address) *FatalError {
	const maxLine = 1 << 20
	text, source := shape.At(id-shape.AddressOf("_id")), shape.At(file-shape.AddressOf("_filename"))
	e := &FatalError{Kind: ErrorKind(vm.firstInt(vm.Pointer(id)))}
	if file != 0 {
		isLine := func(n core.Address) bool { return vm.firstInt(n) > 0 && vm.firstInt(n) < maxLine }
		if !vm.ReadIf(source.AddressOf("_lineno"), isLine) {
			return nil
		}
		e.File = path.Base(strings.ReplaceAll(vm.Text(source.Pointer("_filename"), maxMessage), `\`, "/"))
		e.Line = int(vm.Uint(source.AddressOf("_lineno"), 4))
	}
	allocation := e.Call() != ""
	isMessage := func(m core.Address) bool { return vm.Image.Mapped(m) || allocation && m == 0 }
	if allocation && file == 0 || !vm.ReadIf(text.AddressOf("_message"), isMessage) {
		return nil
	}
	// In declared order the arrangements differ only in whether a line or a size follows the file.
	hasSize := func(size core.Address) bool { return size != 0 }
	if !allocation && file != 0 && vm.Is(declaredOrder) && vm.ReadIf(source.AddressOf("_size"), hasSize) {
		return nil
	}
	if allocation {
		e.Size = uint64(source.Pointer("_size"))
	}
	e.Message = vm.Text(text.Pointer("_message"), maxMessage)
	if text.Has("_detail_text") {
		e.Detail = vm.detail(text.AddressOf("_detail_text"))
	} else {
		e.Detail = vm.detail(text.Pointer("_detail_msg"))
	}
	e.Detail = strings.TrimSpace(e.Detail)
	return e
}

// detail reads the part of a message that the VM formatted, less what it copied from the heap.
func (vm *VM) detail(at core.Address) string {
	text, _ := vm.Image.PeekCString(at, maxMessage) // an error comes again below
	if public := crash.WithoutExceptionText(text); public != text {
		vm.Image.Substitute(at, []byte(public+"\x00"))
		return public
	}
	return vm.Text(at, maxMessage)
}
