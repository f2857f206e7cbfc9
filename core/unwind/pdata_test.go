package unwind_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"testing"

	"github.com/replay/replay/core"
	"github.com/replay/replay/core/unwind"
	"github.com/replay/replay/fixtures"
)

const (
	dllBase   = 0x7ff8_0000_0000
	callerPC  = dllBase + fixtures.DLLCode + 4
	calleePC  = dllBase + fixtures.DLLCode + fixtures.DLLStride
	stackBase = 0x20000
	entrySP   = stackBase + 0x800 // where the callee finds its return address
)

// callee keeps a frame pointer, and then moves the stack pointer as alloca does.
var callee = fixtures.Function{
	Code: []byte{
		0x55,       // 0: push rbp
		0x41, 0x54, // 1: push r12
		0x48, 0x83, 0xec, 0x40, // 3: sub rsp, 0x40
		0x48, 0x8d, 0x6c, 0x24, 0x20, // 7: lea rbp, [rsp+0x20]
		0x48, 0x29, 0xc4, // 12: sub rsp, rax
		0xe9, 0, 0, 0, 0, // 15: jmp 20
		0x48, 0x8d, 0x65, 0x20, // 20: lea rsp, [rbp+0x20]
		0x41, 0x5c, // 24: pop r12
		0x5d, // 26: pop rbp
		0xc3, // 27: ret
	},
	Unwind: []byte{1, 12, 4, 0x25, 12, 0x03, 7, 0x72, 3, 0xc0, 1, 0x50},
}

// windowsTrace walks a thread that is in a function, which a root function with a frame of 8 bytes has called.
func windowsTrace(t *testing.T, f fixtures.Function, thread fixtures.WindowsThread) unwind.Trace {
	root := fixtures.Function{Code: make([]byte, 16), Unwind: []byte{1, 1, 1, 0, 1, 0x02}}
	stack := make([]byte, 0x1000)
	binary.LittleEndian.PutUint64(stack[entrySP-stackBase:], callerPC)
	dump := fixtures.Minidump{
		Memory: []fixtures.Range{
			{Address: stackBase, Data: stack},
			{Address: dllBase, Data: fixtures.DLL{Functions: map[string]fixtures.Function{"a": root, "b": f}}.Bytes()},
		},
		Modules: []fixtures.Library{{Path: `C:\a.dll`, Base: dllBase, Size: fixtures.DLLSize}},
		Threads: []fixtures.WindowsThread{thread},
	}
	im, err := core.OpenStream(t.Context(), "dump", bytes.NewReader(dump.Bytes()), core.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer im.Close()
	return unwind.Backtrace(im, im.Threads[0])
}

func TestPdataFindsTheCallerFromEveryInstruction(t *testing.T) {
	wantCaller := func(f fixtures.Function, offset, depth, fp uint64) {
		t.Helper()
		trace := windowsTrace(t, f, fixtures.WindowsThread{PC: calleePC + offset, SP: entrySP - depth, FP: fp})
		if trace.Err != nil || len(trace.Frames) != 2 ||
			trace.Frames[1].PC != callerPC || trace.Frames[1].SP != entrySP+8 {
			t.Errorf("at offset %d: %+v", offset, trace)
		}
	}
	for offset, depth := range map[uint64]uint64{0: 0, 1: 8, 3: 16, 7: 0x50, 27: 0} {
		wantCaller(callee, offset, depth, 0) // rbp is the caller's
	}
	for offset, depth := range map[uint64]uint64{12: 0x50, 15: 0x150, 20: 0x150, 24: 16, 26: 8} {
		wantCaller(callee, offset, depth, entrySP-0x30)
	}
	wantCaller(fixtures.Function{Code: []byte{0x90, 0xc3}}, 0, 0, 0)
	large := fixtures.Function{Code: make([]byte, 16), Unwind: []byte{1, 7, 2, 0, 7, 0x01, 0x80, 0}}
	wantCaller(large, 8, 0x400, 0)
	// This part has no prolog of its own, and continues the root function, whose description is the DLL's second item.
	chain := []byte{0x21, 0, 0, 0, 0, 4, 0, 0, 0x10, 4, 0, 0, 0x04, 0x0b, 0, 0}
	wantCaller(fixtures.Function{Code: make([]byte, 16), Unwind: chain}, 0, 8, 0)
}

func TestAThreadWithoutRegistersHasNoStack(t *testing.T) {
	if trace := windowsTrace(t, callee, fixtures.WindowsThread{}); !errors.Is(trace.Err, unwind.ErrNoRegisters) {
		t.Errorf("the trace is %+v", trace)
	}
}

func FuzzPdata(f *testing.F) {
	f.Add(callee.Code, callee.Unwind, uint8(20))
	f.Add(callee.Code, []byte{1, 0, 1, 0, 0, 0x0a}, uint8(12))
	f.Fuzz(func(t *testing.T, code, info []byte, offset uint8) {
		function := fixtures.Function{Code: code[:min(len(code), 64)], Unwind: info[:min(len(info), 512)]}
		thread := fixtures.WindowsThread{PC: calleePC + uint64(offset), SP: entrySP - 0x150, FP: entrySP - 0x30}
		if trace := windowsTrace(t, function, thread); trace.Frames[0].PC != core.Address(thread.PC) {
			t.Errorf("the trace is %+v", trace)
		}
	})
}
