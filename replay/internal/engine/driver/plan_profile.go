package driver

import (
	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/snapshot"
)

func (p *planner) profile(id snapshot.MethodID, profile *snapshot.Profile, c counts) {
	p.begin("profile").method(id).number(c.profiled).number(c.profiledBackedge).number(c.creationMileage)
	p.traps(profile)
	for _, record := range profile.Records {
		p.record(record)
	}
	for _, trap := range profile.ExtraTraps {
		p.begin("extra-trap").integer(trap.BCI).integer(int(int32(trap.State))).method(trap.Speculation)
	}
	if len(profile.Parameters) > 0 {
		p.begin("parameters")
		p.seenTypes(profile.Parameters...)
	}
	if escape := profile.Escape; escape != nil {
		p.begin("escape").number(int64(escape.Flags))
		p.number(int64(escape.Local)).number(int64(escape.Stack)).number(int64(escape.Returned))
		for _, words := range escape.Modified {
			p.number(int64(words))
		}
	}
	p.begin("end-profile")
	for _, bci := range profile.UnusedHandlers {
		p.integer(bci)
	}
}

// traps numbers the reasons as the JVM's release does.
func (p *planner) traps(profile *snapshot.Profile) {
	if len(profile.Traps) == 0 && profile.Decompiles|profile.OverflowRecompiles|profile.OverflowTraps == 0 {
		return
	}
	p.begin("traps").number(int64(profile.Decompiles))
	p.number(int64(profile.OverflowRecompiles)).number(int64(profile.OverflowTraps))
	for number, reason := range replay.TrapReasons(p.jvm.release) {
		if count := profile.Traps[reason]; count > 0 {
			p.integer(number).integer(int(count))
		}
	}
}

func (p *planner) record(record snapshot.Record) {
	p.begin("record").integer(record.BCI).flag(record.NullSeen).integer(int(int32(record.Trap)))
	p.integer(len(record.Counts))
	for _, count := range record.Counts {
		p.number(count)
	}
	p.integer(len(record.Receivers))
	for _, receiver := range record.Receivers {
		p.class(receiver.Class).number(receiver.Count)
	}
	if len(record.Arguments) > 0 || record.Result != (snapshot.SeenType{}) {
		p.seenTypes(record.Result)
		p.seenTypes(record.Arguments...)
	}
}

func (p *planner) seenTypes(types ...snapshot.SeenType) {
	const nullSeen, many = 1, 2
	for _, seen := range types {
		flags := 0
		if seen.NullSeen {
			flags |= nullSeen
		}
		if seen.Many {
			flags |= many
		}
		p.class(seen.Class).integer(flags)
	}
}
