package mdo

import "math"

// count reads a counter, which has 32 bits whatever the size of its cell.
func count(cell uint64) uint64 { return uint64(uint32(cell)) }

// ExecutionCount returns how often the bytecode ran while it was profiled, up
// to math.MaxInt32. A type check has no such count, since it skips nulls.
// JVMCI gives the same answers, except that it does not read [CallTypes].
func (r Record) ExecutionCount() (n int, ok bool) {
	body, _ := r.body()
	var total uint64
	switch r.Tag {
	case Counter, CallTypes, Jump, Ret:
		total = count(body[0])
	case Branch:
		total = count(body[0]) + count(body[2])
	case VirtualCall, VirtualCallTypes:
		total = count(body[0])
		for i := r.shape.receiverRows(); i < r.shape.methodRows(); i += 2 {
			total += count(body[i+1])
		}
	case MultiBranch:
		array, _ := r.array()
		for i := 0; i < len(array); i += 2 {
			total += count(array[i])
		}
	default:
		return 0, false
	}
	return int(min(total, math.MaxInt32)), true
}

// BranchCounts returns how often a [Branch] jumped and how often it fell through.
func (r Record) BranchCounts() (taken, notTaken uint64, ok bool) {
	if r.Tag != Branch {
		return 0, 0, false
	}
	body, _ := r.body()
	return count(body[0]), count(body[2]), true
}

// TakenProbability returns the share of executions that jumped. A [Branch] that
// never ran has none; a [Jump] has 1 if it ran and 0 if not.
func (r Record) TakenProbability() (p float64, ok bool) {
	if r.Tag == Jump {
		n, _ := r.ExecutionCount()
		return float64(min(n, 1)), true
	}
	taken, notTaken, _ := r.BranchCounts()
	if taken+notTaken == 0 {
		return 0, false
	}
	return float64(taken) / float64(taken+notTaken), true
}

// SwitchProbabilities returns the share of each case of a [MultiBranch], in the
// instruction's order and with the default last, or nil if it never ran.
func (r Record) SwitchProbabilities() []float64 {
	if r.Tag != MultiBranch {
		return nil
	}
	array, _ := r.array()
	shares := make([]float64, len(array)/2)
	var total float64
	for i := range shares {
		shares[i] = float64(count(array[(2*i+2)%len(array)])) // the default is stored first
		total += shares[i]
	}
	if total == 0 {
		return nil
	}
	for i := range shares {
		shares[i] /= total
	}
	return shares
}

// RetTarget is a place to which a subroutine returned.
type RetTarget struct {
	BCI   int
	Count uint64
}

// RetTargets returns the filled rows of a [Ret].
func (r Record) RetTargets() []RetTarget {
	if r.Tag != Ret {
		return nil
	}
	var targets []RetTarget
	body, _ := r.body()
	for row := body[1:]; len(row) > 0; row = row[3:] {
		if bci := int32(row[0]); bci >= 0 {
			targets = append(targets, RetTarget{BCI: int(bci), Count: count(row[1])})
		}
	}
	return targets
}
