package dart

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
)

// A reporter is told which part of a Code the dump lacks.
type reporter func(code value, what string, cause error)

func (r reporter) report(code value, what string, cause error) {
	if r != nil {
		r(code, what, cause)
	}
}

// A survey is the unoptimized code that is in use, as one row reads it.
type survey struct {
	*heap
	extents  []extent // in address order
	replaced int
	reporter reporter // may be nil
}

// An extent is the machine code of a Code.
type extent struct {
	start uint32
	code  value
}

func newSurvey(h *heap, codes []value, r reporter) *survey {
	s := &survey{heap: h, extents: make([]extent, 0, len(codes)), reporter: r}
	for _, v := range codes {
		err := layout.Try(func() {
			switch c, ok := h.readCode(v); {
			case !ok || c.optimized():
			case h.replaced(v) && !c.holds(crashPC(h.Image)):
				s.replaced++
			default:
				s.extents = append(s.extents, extent{uint32(c.start), v})
			}
		})
		// An object that cannot be read is worth a report only if its function names it as its unoptimized code.
		if err != nil && h.currentCode(v) == v {
			r.report(v, "its code", err)
		}
	}
	slices.SortStableFunc(s.extents, func(a, b extent) int { return cmp.Compare(a.start, b.start) })
	return s
}

// eachBody visits no instruction twice, even if damaged codes overlap.
func (s *survey) eachBody(r reporter, visit func(c *code, start core.Address, body machineCode)) {
	var done core.Address
	var c code
	for _, e := range s.extents {
		err := layout.Try(func() {
			c, _ = s.readCode(e.code)
			if start := max(c.start, done); start < c.end() {
				visit(&c, start, s.machineCode(&c, start, math.MaxInt32))
				done = c.end()
			}
		})
		if err != nil {
			r.report(e.code, "its code", err)
		}
	}
}

// sequences returns how many sites there can be at most.
func (s *survey) sequences() (n int) {
	s.eachBody(nil, func(_ *code, _ core.Address, body machineCode) {
		for f := (finder{code: body}); f.find(); {
			n++
		}
	})
	return n
}

// eachSite visits the counters in address order.
func (s *survey) eachSite(visit func(site)) {
	s.eachBody(s.reporter, func(c *code, start core.Address, body machineCode) {
		var cause error
		lost := 0
		for f := (finder{code: body}); f.find(); {
			err := layout.Try(func() {
				if counter, err := s.follow(c.pool, start.Add(f.offset), f.sequence); err == nil {
					visit(site{
						pc: uint32(counter.Site), counter: uint32(counter.Address), code: c.self, count: counter.Count,
					})
				}
			})
			if err != nil {
				lost, cause = lost+1, cmp.Or(cause, err)
			}
		}
		if lost > 0 {
			s.reporter.report(c.self, fmt.Sprintf("%d of its counters", lost), cause)
		}
	})
}
