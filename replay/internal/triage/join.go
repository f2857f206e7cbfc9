package triage

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// join gives the inputs that tell of one death one verdict. Processes in containers share their
// pids, so what the files say must agree too.
func join(inputs []*Input) {
	var leaders []*Input // the first input of each death
	for _, kind := range []Kind{Log, Core, Console, Case, Replay} {
		alone := slices.DeleteFunc(slices.Clone(inputs), func(in *Input) bool { return in.Kind != kind || in.Err != nil })
		// Near files pair off first, so that a far one cannot take their partner.
		for _, place := range []func(path string) string{filepath.Dir, filepath.Base, func(string) string { return "" }} {
			if len(alone) > 0 {
				alone = pair(alone, leaders, place)
			}
		}
		leaders = append(leaders, alone...)
	}
}

// A clue is what two inputs must share to be compared at all. A zero part stands for any value.
type clue struct {
	place, method string
	pid           int
}

// pair joins inputs of one kind to leaders in the same place, and returns those that found none.
func pair(inputs, leaders []*Input, place func(path string) string) (alone []*Input) {
	const mostCompared = 256
	kind, index := inputs[0].Kind, map[clue][]*Input{}
	taken := func(leader *Input) bool { return leader.Verdict.Files[kind] != "" }
	for _, leader := range leaders {
		at, method, pid := place(leader.Path), leader.Verdict.Method, leader.Verdict.Crash.PID
		for c := range map[clue]bool{{at, method, pid}: true, {at, method, 0}: true, {at, "", pid}: true, {at, "", 0}: true} {
			index[c] = append(index[c], leader)
		}
	}
	for _, in := range inputs {
		c := clue{place(in.Path), in.Verdict.Method, in.Verdict.Crash.PID}
		if kind == Core {
			c.method = "" // a log may name none where its core does
		}
		for len(index[c]) > 0 && taken(index[c][0]) {
			index[c] = index[c][1:]
		}
		matches := slices.DeleteFunc(slices.Clone(index[c][:min(len(index[c]), mostCompared)]), func(leader *Input) bool {
			return taken(leader) || !in.agrees(leader, c.place != "")
		})
		// Between runs of one bug it matters little which is chosen. Between bugs, none is.
		if len(matches) == 0 || slices.ContainsFunc(matches, func(m *Input) bool { return m.Verdict.Signature != matches[0].Verdict.Signature }) {
			alone = append(alone, in)
		} else {
			matches[0].Verdict.absorb(in)
		}
	}
	return alone
}

func (in *Input) agrees(other *Input, near bool) bool {
	v, w := in.Verdict, other.Verdict
	a, b := v.Crash, w.Crash
	// At one address, it does not matter what each side calls the code.
	sameFault := a.PC == b.PC && (a.Identity().Same(b.Identity()) || a.PC != 0 && a.Site() == b.Site())
	switch {
	case in.Kind == Core:
		sameThread := a.Thread.ID == b.Thread.ID || b.Thread.ID == 0
		return sameThread && sameFault && (v.Method == w.Method || v.Method == "" || w.Method == "")
	case in.Kind == Console:
		return a.PID != 0 && (sameFault || a.Halted() && b.Halted())
	case in.Kind == Case:
		return v.Method == w.Method && v.Signature != "" && (v.Signature == w.Signature || v.Signature == w.site || v.site == w.Signature)
	case b.Task == nil:
		return false
	case a.Task == nil: // cut off before its compile line
		return near && in.mentions[b.Task.Method]
	}
	return a.Task.Method == b.Task.Method && a.Task.EntryBCI == b.Task.EntryBCI && (b.Task.Level == 0 || a.Task.Level == b.Task.Level)
}

// absorb takes in what another input adds to the verdict, and becomes that input's verdict.
func (v *Verdict) absorb(in *Input) {
	other := in.Verdict
	files, process, inlining := v.Files, cmp.Or(v.Process, other.Process), cmp.Or(v.Inlining, other.Inlining)
	profiles := v.Profiles
	if profiles == nil {
		profiles = other.Profiles
	}
	if in.Kind == Core && v.yieldsTo(other) {
		*v = *other
	} else if in.Kind == Core && v.Cause == CompiledCodeCrash && other.Cause == v.Cause {
		v.Evidence = other.Evidence // with the position in the bytecode
	}
	files[in.Kind] = in.Path
	v.Files, v.Process, v.Inlining, v.Profiles = files, process, inlining, profiles
	in.Verdict = v
}

// yieldsTo reports whether a core knows more than the VM's own account, which otherwise stands.
func (v *Verdict) yieldsTo(core *Verdict) bool {
	switch {
	case v.Cause == OutOfMemory:
		return false
	case v.Cause == Unknown, v.Method == "" && core.Method != "":
		return true
	case core.Cause == Unknown:
		return false
	}
	hasName := v.Signature == v.site && core.Signature != core.site && core.Cause == v.Cause
	// The VM's walk needs frame pointers, and often ends in the C library.
	hasCaller := v.Cause == NativeLibraryCrash && isSystemLibrary(v.Library) && core.Library != v.Library
	return hasName || hasCaller
}

// pidInName returns the pid in the name that HotSpot gives a replay file, which the file does not hold, or 0.
func pidInName(path string) int {
	_, rest, _ := strings.Cut(filepath.Base(path), "replay_pid")
	pid, _ := strconv.Atoi(rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))])
	return pid
}
