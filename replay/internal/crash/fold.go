package crash

// A Run is a stretch of a stack that repeats.
type Run struct {
	Frames []Frame
	Times  int // 1 for frames that do not repeat
}

// Fold splits a stack into runs, so that a recursion takes one.
func Fold(stack []Frame) (runs []Run) {
	const longestCycle, fewestTimes = 16, 4
	for len(stack) > 0 {
		run := Run{Frames: stack[:1], Times: 1}
		for period := 1; period <= longestCycle && period*fewestTimes <= len(stack); period++ {
			end := period
			for end < len(stack) && stack[end].Text == stack[end-period].Text {
				end++
			}
			if end/period >= fewestTimes {
				run = Run{Frames: stack[:period], Times: end / period}
				break
			}
		}
		runs, stack = append(runs, run), stack[len(run.Frames)*run.Times:]
	}
	return runs
}
