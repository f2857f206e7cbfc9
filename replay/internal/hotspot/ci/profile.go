package ci

import (
	"bytes"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/mdo"
)

// The states of a profile, beside empty.
const immature, mature = 1, 2

// profile writes the compiler's copy of a profile.
func (s *snapshot) profile(seen, metadata layout.Object) {
	live := hotspot.Profile{Method: s.vm.MethodAt(metadata.Pointer("_method")), Object: metadata}
	line := &replay.MethodData{
		Method: s.methodRef(live.Method),
		State:  int(seen.Uint("_state")),
		Count:  int32(seen.Int("_replay_count")),
		Orig:   bytes.Clone(s.vm.Bytes(seen.AddressOf("_orig"), s.origSize())),
	}
	size := seen.Count("_data_size", hotspot.MaxProfileSize)
	extra := seen.Count("_extra_data_size", hotspot.MaxProfileSize)
	if seen.Pointer("_data") == 0 {
		if line.State != 0 || size != 0 {
			seen.Reject("_data", "it is null in a profile that is not empty")
		}
		s.add(line)
		return
	}
	s.checkProfile(seen, live, line)
	if line.State == 0 { // the compiler sets it when the copy is whole
		s.interruptedProfile(live.Method)
		return
	}
	if s.dialect.MethodList {
		size += extra
	}
	seen.Through("_data", func() {
		line.Cells = s.vm.Words(seen.Pointer("_data"), size/s.vm.Image.PointerSize)
		s.resolveCells(line,
			func(ci core.Address) hotspot.Class { return s.vm.ClassAt(s.metadataOf(ci, classKind, arrayKind)) },
			s.methodOf)
	})
	s.add(line)
}

// origSize is the size of the counters that are copied with a profile, which in older VMs are its whole header.
func (b *builder) origSize() int {
	return int(b.vm.SizeOf(b.vm.At("ciMethodData", 0).Field("_orig").CType))
}

// checkProfile compares a copy with the live profile, whose sizes never change and whose trap counts only grow.
func (s *snapshot) checkProfile(seen layout.Object, live hotspot.Profile, line *replay.MethodData) {
	size := seen.Int("_data_size")
	if size != live.Int("_data_size") {
		seen.Reject("_data_size", "it is not the size of the profile of %v", line.Method)
	}
	liveExtra := live.Int("_size") - int64(live.AddressOf("_data[0]")-live.Address) - size
	if seen.Int("_extra_data_size") != liveExtra && s.dialect.MethodList {
		seen.Reject("_extra_data_size", "it is not the size of the trap records of %v", line.Method)
	}
	if line.State == 0 && s.Crashed && line.Count != 0 {
		seen.Disagree("_state", seen, "_replay_count", "an empty profile has a count")
	}
	if seen.Field("_replay_count").Origin == layout.FromVM || s.isReplay() {
		return
	}
	// Threads that race may set a live count back a little, and the copy of a mature one is at least 1.
	const wellUnderWay = 1000
	count, overflowed := live.Invocations()
	if !overflowed && int64(line.Count)/2 > count || line.State == mature && line.Count == 0 && count > wellUnderWay {
		seen.Disagree("_replay_count", seen, "_orig", "the invocation count is far from that of the live profile")
	}
	if seen.Field("_orig").Origin == layout.FromVM {
		return
	}
	now := s.vm.Bytes(live.AddressOf("_compiler_counters"), len(line.Orig))
	const countSize, counts = 4, 3
	for i := 0; i < counts*countSize; i += countSize {
		if s.vm.Decode(line.Orig[i:][:countSize]) > s.vm.Decode(now[i:][:countSize]) {
			seen.Reject("_orig", "it counts more traps than the live profile of %v", line.Method)
		}
	}
}

// resolveCells lists the classes and methods that a profile's cells point to.
func (b *builder) resolveCells(
	line *replay.MethodData, class func(core.Address) hotspot.Class, method func(core.Address) replay.Method,
) {
	for record, err := range mdo.Records(line.Cells, b.profileShape()) {
		if err != nil && b.options.ProfilesOnly {
			return
		}
		if err != nil {
			layout.Failf("the profile of %v: %w", line.Method, err)
		}
		for _, i := range b.listedClassCells(record) {
			at := core.Address(mdo.Pointer(line.Cells[i]))
			line.Classes = append(line.Classes, replay.ClassCell{Index: i, Class: class(at).Ref()})
		}
		for _, i := range record.MethodCells() {
			at := core.Address(line.Cells[i])
			line.Methods = append(line.Methods, replay.MethodCell{Index: i, Method: method(at)})
		}
	}
}

// listedClassCells returns the cells of a record that this VM's oops list names.
func (b *builder) listedClassCells(record mdo.Record) []int {
	if !b.dialect.MethodList {
		return record.ReceiverCells()
	}
	return record.ClassCells()
}
