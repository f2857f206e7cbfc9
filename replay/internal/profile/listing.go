package profile

import (
	"cmp"
	"errors"
	"iter"
	"slices"

	"github.com/replay/replay/replay"
)

// ErrNoProfile is wrapped by the error for a request that selects nothing.
var ErrNoProfile = errors.New("nothing to show")

// Options say which profiles to list, and how much of each.
type Options struct {
	// Method selects methods. If nil, they are those of the compilation.
	Method *replay.Pattern
	// Top, if above 0, keeps only that many of the hottest.
	Top int
	// Deopts keeps the methods that were deoptimised, and ranks them by how often. Top then counts those.
	Deopts bool
	// Raw adds every record's cells.
	Raw bool
	// Live takes a core's profiles from the VM, even where the compiler had a copy.
	Live bool
	// NoCode leaves out a core's bytecode.
	NoCode bool
}

// Listing is the answer to a request for profiles.
type Listing struct {
	// Methods decodes one method at a time, so that a whole VM's need not fit in memory.
	Methods iter.Seq[*Method]
	// Ranked says that the methods were chosen by their heat, and come hottest first.
	Ranked bool
	// Deopts says that they were ranked by their deoptimisations instead.
	Deopts bool
	// Layout is set if the layout of the records had to be inferred.
	Layout *replay.ProfileLayout
	// Notes say how the methods were chosen.
	Notes []string
	// Missing says what could not be read. Going through Methods may add to it.
	Missing []error
}

// Fill sets the listing's methods. complete adds what only the source knows to each as it is decoded.
func (l *Listing) Fill(chosen []*Data, options Options, complete func(*Data, *Method)) (err error) {
	l.Ranked, l.Deopts = l.Ranked || options.Top > 0 || options.Deopts, options.Deopts
	if l.Deopts {
		if chosen, err = mostDeoptimised(chosen); err != nil {
			return errors.Join(err, errors.Join(l.Missing...))
		}
	} else if l.Ranked {
		heat := make(map[*Data]int, len(chosen))
		for _, d := range chosen {
			heat[d] = d.heat()
		}
		slices.SortStableFunc(chosen, func(a, b *Data) int { return cmp.Compare(heat[b], heat[a]) })
	}
	if options.Top > 0 {
		chosen = chosen[:min(options.Top, len(chosen))]
	}
	l.Methods = func(yield func(*Method) bool) {
		for _, d := range chosen {
			m := d.Decode(options.Raw)
			if complete(d, m); l.Deopts {
				m.TrapSites = m.trapSites()
			}
			if !yield(m) {
				return
			}
		}
	}
	return nil
}

// ByName orders profiles by class, method and descriptor.
func ByName(a, b *Data) int {
	return cmp.Or(
		cmp.Compare(a.Method.Class.Name, b.Method.Class.Name),
		cmp.Compare(a.Method.Name, b.Method.Name),
		cmp.Compare(a.Method.Signature, b.Method.Signature))
}
