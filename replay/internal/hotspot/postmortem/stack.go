package postmortem

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/replay/replay/core"
	"github.com/replay/replay/core/unwind"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/crash"
	"github.com/replay/replay/replay/internal/hotspot/codecache"
	"github.com/replay/replay/replay/internal/hotspot/rebuild"
	"github.com/replay/replay/replay/internal/java"
	"github.com/replay/replay/replay/internal/java/classfile"
)

// maxFrames is how much of a stack is read, from its top.
const maxFrames = 512

// A stackBuilder collects frames. Native ones are named together at the end, in one pass over the symbols.
type stackBuilder struct {
	frames   []crash.Frame
	native   []unwind.Frame
	nativeAt []int
}

// stack walks the crashing thread, whose native and Java frames alternate.
func (x *Death) stack(trace unwind.Trace) {
	var b stackBuilder
	top, inJava := x.addNative(&b, trace)
	if isUnwalked(trace) {
		x.lack("the stack", trace.Err)
	}
	x.Attempt("the Java frames", func() {
		if x.cache == nil {
			return
		}
		if !x.vm.Is("frame::is_walked") {
			if inJava {
				b.frames = append(b.frames, x.soleFrame(top))
			}
			return
		}
		walk := func(from codecache.Registers, more bool) {
			for more && len(b.frames) < maxFrames {
				from, more = x.addJava(&b, from)
			}
		}
		if top.Interrupted != nil {
			walk(top, inJava)
			inJava = false
		}
		// Where Java called out, its own record is surer than the native frames that lead back to it.
		// It is also the only way on from a stub that the VM had called.
		if x.javaThread && len(x.frames) == 0 {
			if anchor, ok := x.cache.Anchor(x.thread.Embedded("_anchor", "JavaFrameAnchor")); ok {
				top, inJava = anchor, true
			}
		}
		walk(top, inJava)
	})
	for i, f := range nativeFrames(x.image, b.native) {
		b.frames[b.nativeAt[i]] = f
	}
	x.NativeStack, x.Process.Stack = b.frames, b.frames
	if len(b.frames) == 0 || len(trace.Frames) == 0 {
		return
	}
	if trace.Frames[0].Interrupted != nil || x.Failure != nil && b.frames[0].Symbol != "" {
		x.Frame = b.frames[0]
		if len(b.frames) > 1 && x.blamesCaller(trace.Frames[0].PC) {
			x.Frame = b.frames[1]
		}
	}
}

// soleFrame describes generated code by its pc alone, on a processor whose frames are not known.
func (x *Death) soleFrame(top codecache.Registers) crash.Frame {
	f := x.cache.FrameAt(top)
	if f.Scopes != nil {
		x.frames = append(x.frames, f)
	}
	return x.generatedFrame(f)
}

// blamesCaller reports a call through a wild pointer, for which newer VMs name the caller.
func (x *Death) blamesCaller(pc core.Address) bool {
	_, err := x.image.Peek(pc, 1)
	fault, failed := errors.AsType[*core.Fault](err)
	return failed && fault.Reason == core.Unmapped && x.vm != nil && x.vm.Is("hotspot::blames_wild_caller")
}

// addNative adds frames up to the first one of generated code, and returns that.
func (x *Death) addNative(b *stackBuilder, trace unwind.Trace) (codecache.Registers, bool) {
	for _, f := range trace.Frames[:min(len(trace.Frames), max(0, maxFrames-len(b.frames)))] {
		if x.cache != nil && x.cache.Contains(f.PC) {
			r := codecache.Registers{PC: f.PC, SP: f.SP, FP: f.FP}
			if f.Interrupted != nil {
				r.Interrupted = f.Interrupted.Saved
			}
			return r, true
		}
		b.native = append(b.native, f)
		b.nativeAt = append(b.nativeAt, len(b.frames))
		b.frames = append(b.frames, crash.Frame{})
	}
	return codecache.Registers{}, false
}

// addJava adds one run of Java frames and the native frames that called it, and returns where the next run starts.
func (x *Death) addJava(b *stackBuilder, top codecache.Registers) (codecache.Registers, bool) {
	for f := range x.cache.Walk(top) {
		if len(b.frames) >= maxFrames {
			break
		}
		b.frames = append(b.frames, x.generatedFrame(f))
		if f.Scopes != nil {
			x.frames = append(x.frames, f)
		}
		if f.Entry {
			caller, anchor := x.cache.BeyondEntry(f)
			x.addNative(b, unwind.From(x.image, caller.PC, caller.SP, caller.FP))
			return x.cache.Anchor(anchor)
		}
	}
	return codecache.Registers{}, false
}

func nativeFrames(image *core.Image, native []unwind.Frame) []crash.Frame {
	frames := make([]crash.Frame, len(native))
	for i, l := range unwind.Locate(image, native...) {
		if l.Module == nil {
			frames[i] = crash.Frame{Kind: crash.Native, Text: "C  " + l.String()}
		} else {
			frames[i] = crash.LibraryFrame(l.Module.Name(), l.Offset, l.Function, l.FunctionOffset)
		}
	}
	return frames
}

// generatedFrame describes a frame of generated code, and spells it as this VM's hs_err file would.
func (x *Death) generatedFrame(f codecache.Frame) crash.Frame {
	if f.Scopes == nil {
		stub := crash.Frame{Kind: crash.Stub, Text: "v  ~" + f.Stub}
		if f.NamesOneStub() {
			stub.Symbol = f.Stub
		}
		return stub
	}
	m := f.Scopes[len(f.Scopes)-1].Method
	ref := m.Ref()
	name := java.FrameText(ref.Class.Name, ref.Name, ref.Signature)
	n := f.Compiled
	if n.IsNull() {
		text := fmt.Sprintf("j  %s+%d", name, max(0, f.Scopes[0].BCI))
		return crash.Frame{Kind: crash.Interpreted, Text: text, Method: ref.String()}
	}
	frame := crash.Frame{Kind: crash.Compiled, Method: ref.String(), CompileID: n.ID()}
	id := strconv.Itoa(frame.CompileID)
	if !n.Native {
		frame.Compiler = x.compilerOf(n.Level())
		if n.EntryBCI() != crash.NoBCI {
			id += "%"
		}
	}
	compiler, offset := frame.Compiler, fmt.Sprintf("0x%016x", uint64(f.PC-n.CodeStart()))
	if x.vm.Is("hotspot::short_frame_lines") {
		compiler, offset = strings.ToUpper(compiler), (f.PC - n.CodeStart()).String()
	}
	frame.Text = fmt.Sprintf("J %s %s %s (%d bytes) @ 0x%016x [0x%016x+%s]",
		id, compiler, name, m.CodeSize(), uint64(f.PC), uint64(n.CodeStart()), offset)
	return frame
}

// javaFrames lists the crashing thread's Java methods, those inlined into others too.
func (x *Death) javaFrames() {
	for _, f := range x.frames {
		for i, s := range f.Scopes {
			frame := crash.JavaFrame{
				Method: s.Method.Ref().String(), Mode: mode(f, i), BCI: s.BCI,
				Approximate: f.Distance > 0, Distance: f.Distance,
			}
			layout.Optional(func() { frame.File, frame.Line = rebuild.Source(s.Method, s.BCI) })
			x.Process.JavaFrames = append(x.Process.JavaFrames, frame)
		}
	}
}

func mode(f codecache.Frame, scope int) string {
	switch {
	case f.Scopes[scope].Method.Access()&classfile.Native != 0:
		return "native"
	case f.Compiled.IsNull():
		return "interpreted"
	case scope < len(f.Scopes)-1:
		return "inlined"
	}
	return "compiled"
}
