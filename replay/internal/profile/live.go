package profile

import (
	"fmt"
	"math/bits"
	"strings"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/hotspot/ci"
	"github.com/replay/replay/replay/internal/hotspot/rebuild"
	"github.com/replay/replay/replay/internal/java/classfile"
	"github.com/replay/replay/replay/mdo"
)

// reader reads one VM's profiles. Its methods are called inside [layout.Try], but for complete.
type reader struct {
	vm         *hotspot.VM
	shape      mdo.Shape
	reasons    []string
	counters   mdo.CountersLayout // within a live MethodData
	headerSize int
	classNames map[uint64]string
	pools      rebuild.Pools
}

func newReader(vm *hotspot.VM) *reader {
	r := &reader{vm: vm, shape: ci.Shape(vm), reasons: trapReasons(vm), classNames: map[uint64]string{}, pools: rebuild.Pools{}}
	header, prefix := vm.At("MethodData", 0), "_compiler_counters."
	if !vm.Provides("MethodData::_compiler_counters._nof_decompiles") {
		prefix = ""
	}
	offset := func(field string) int { return int(header.Field(field).Offset) }
	r.headerSize = offset("_data[0]")
	r.counters = mdo.CountersLayout{Decompiles: offset(prefix + "_nof_decompiles"), Traps: offset(prefix + "_trap_hist._array[0]")}
	r.counters.Reasons = min(len(r.reasons), offset("_eflags")-r.counters.Traps)
	return r
}

// trapReasons prefers the VM's own numbers, of which some releases export only part.
func trapReasons(vm *hotspot.VM) []string {
	names := replay.TrapReasons(vm.Version.Major())
	names = names[:min(len(names), max(0, int(vm.Constant("Deoptimization::Reason_LIMIT"))))]
	for _, constant := range vm.Constants() {
		name, ok := strings.CutPrefix(constant.Name, "Deoptimization::Reason_")
		if ok && name == strings.ToLower(name) && constant.Value >= 0 && constant.Value < int64(len(names)) {
			names[constant.Value] = name
		}
	}
	return names
}

// layOut sets what a compiler's copy of a profile does not say of itself.
func (r *reader) layOut(line *replay.MethodData, d *data) {
	at := r.counters
	if len(line.Orig) < r.headerSize { // only the counters were copied
		start := at.Decompiles - at.Decompiles%r.shape.WordSize
		at.Decompiles, at.Traps = at.Decompiles-start, at.Traps-start
	}
	d.shape, d.reasons = r.shape, r.reasons
	listed := d.methodAt
	d.methodAt = func(index int) string {
		if name := listed(index); name != unnamed {
			return name
		}
		return r.methodName(d.cells[index]) // the compiler copies method rows as they are
	}
	d.counters, _ = mdo.ReadCounters(line.Orig, at, r.vm.Image.ByteOrder) // without them, the records are still worth having
}

// live reads the VM's own profile of a method, whose cells point straight at classes and methods.
func (r *reader) live(method hotspot.Method) *data {
	vm, profile := r.vm, method.Profile()
	if profile.Pointer("_method") != method.Address {
		profile.Reject("_method", "it does not lead back to the method")
	}
	size := profile.Count("_size", ci.MaxProfileSize) - r.headerSize
	if size < 0 {
		profile.Reject("_size", "it is less than the size of the header")
	}
	d := &data{
		method: method.Ref(), source: Live, shape: r.shape, reasons: r.reasons, invocations: int(ci.HeatOf(method).Invocations),
		cells: vm.Words(profile.AddressOf("_data[0]"), size/r.shape.WordSize),
	}
	var err error
	if d.counters, err = mdo.ReadCounters(vm.Bytes(profile.Address, r.headerSize), r.counters, vm.Image.ByteOrder); err != nil {
		layout.Fail(err)
	}
	d.classAt = func(index int) string { return r.className(mdo.Pointer(d.cells[index])) }
	d.methodAt = func(index int) string { return r.methodName(d.cells[index]) }
	return d
}

func (r *reader) methodName(pointer uint64) string {
	return nameOr(pointer, func(at core.Address) string { return MethodName(r.vm.MethodAt(at).Ref()) })
}

func (r *reader) className(pointer uint64) string {
	name, known := r.classNames[pointer]
	if !known {
		name = nameOr(pointer, func(at core.Address) string {
			class := r.vm.ClassAt(at)
			if ref := class.Ref(); replay.IsHiddenName(ref.Name) || !class.IsHidden() {
				return className(ref)
			}
			return fmt.Sprintf("%s/0x%016x", className(class.Ref()), pointer) // as the VM tells anonymous classes apart
		})
		r.classNames[pointer] = name
	}
	return name
}

// nameOr shows a pointer that leads nowhere as it is.
func nameOr(pointer uint64, name func(core.Address) string) string {
	found, err := layout.Get(func() string { return name(core.Address(pointer)) })
	if err != nil {
		return fmt.Sprintf("(unreadable at %#x)", pointer)
	}
	return found
}

// complete adds what a profile's cells do not hold.
func (r *reader) complete(method hotspot.Method, m *Method, withCode bool) {
	m.Escape, _ = layout.Get(func() *Escape { return escapeOf(method.Profile()) }) // a packed core may not keep it
	if !withCode {
		return
	}
	body, err := r.pools.Method(method)
	if err != nil {
		m.NoCode = err.Error()
		return
	}
	for in, err := range classfile.Instructions(body.Bytecode, nil) {
		if err != nil {
			m.NoCode = err.Error()
			return
		}
		m.Code = append(m.Code, Instruction{in.BCI, body.Line(in.BCI), text(in.Disassemble(body.Pool)), flowOf(in)})
	}
}

func escapeOf(profile layout.Object) *Escape {
	if profile.IsNull() {
		return nil
	}
	e := mdo.Escape{
		Flags: mdo.EscapeFlags(profile.Uint("_eflags")), Local: profile.Uint("_arg_local"),
		Stack: profile.Uint("_arg_stack"), Returned: profile.Uint("_arg_returned"),
	}
	if e.Flags&mdo.Estimated == 0 {
		return nil
	}
	slots := func(set uint64) []int {
		list := []int{}
		for ; set != 0; set &= set - 1 {
			list = append(list, bits.TrailingZeros64(set))
		}
		return list
	}
	return &Escape{
		slots(e.Local), slots(e.Stack), slots(e.Returned),
		e.Flags&mdo.ReturnsLocal != 0, e.Flags&mdo.ReturnsAllocated != 0, e.Flags&mdo.AllocatedEscapes != 0, e.Flags&mdo.UnknownModified != 0,
	}
}
