package profile

import (
	"cmp"
	"fmt"
	"slices"
)

// deoptimisations returns how often compiled code was left at one of the method's bytecodes,
// and how often the method's own code was discarded.
func (d *Data) deoptimisations() (traps, discards int) {
	for _, count := range d.Counters.Traps {
		traps += int(count)
	}
	return traps + int(d.Counters.OverflowTraps), int(d.Counters.Decompiles)
}

// mostDeoptimised keeps the methods that were deoptimised, the most often first.
func mostDeoptimised(all []*Data) ([]*Data, error) {
	all = slices.DeleteFunc(all, func(d *Data) bool {
		traps, discards := d.deoptimisations()
		return traps+discards == 0
	})
	slices.SortStableFunc(all, func(a, b *Data) int {
		aTraps, aDiscards := a.deoptimisations()
		bTraps, bDiscards := b.deoptimisations()
		return cmp.Or(cmp.Compare(max(bTraps, bDiscards), max(aTraps, aDiscards)), cmp.Compare(bDiscards, aDiscards))
	})
	if len(all) == 0 {
		return nil, fmt.Errorf("%w: none of these methods has been deoptimised", ErrNoProfile)
	}
	return all, nil
}

// TrapTotal returns how often compiled code was left at one of the method's bytecodes.
func (m *Method) TrapTotal() int {
	total := m.OverflowTraps
	for _, trap := range m.Traps {
		total += trap.Count
	}
	return total
}

// A TrapSite is a bytecode at which compiled code was left.
type TrapSite struct {
	Instruction
	Reason     string `json:"reason"`
	Recompiled bool   `json:"recompiled,omitempty"`
	// In names the compiled method, for a speculation that failed.
	In string `json:"in,omitempty"`
}

// trapSites lists them by bci. The instructions are known only if the code is.
func (m *Method) trapSites() []TrapSite {
	at := func(bci int) Instruction {
		if i := slices.IndexFunc(m.Code, func(in Instruction) bool { return in.BCI == bci }); i >= 0 {
			return m.Code[i]
		}
		return Instruction{BCI: bci}
	}
	var sites []TrapSite
	for _, r := range m.Records {
		if r.Trap != "" {
			sites = append(sites, TrapSite{Instruction: at(r.BCI), Reason: r.Trap, Recompiled: r.Recompiled})
		}
	}
	for _, s := range m.Speculations {
		sites = append(sites, TrapSite{Instruction: at(s.BCI), Reason: s.Trap, In: s.Method})
	}
	slices.SortStableFunc(sites, func(a, b TrapSite) int { return cmp.Compare(a.BCI, b.BCI) })
	return sites
}
