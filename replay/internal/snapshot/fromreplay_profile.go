package snapshot

import "github.com/replay/replay/replay"

func (c *converter) addCounts(line *replay.MethodState) {
	id := c.methodID(line.Method)
	if id == 0 {
		return
	}
	method := c.Method(id)
	method.Invocations = max(int64(line.InterpreterInvocations), 0)
	method.Throws = max(int(line.InterpreterThrowouts), 0)
	method.OptimizedSize = max(int(line.InstructionsSize), 0)

	shift := 3 // a counter's state is below its count
	if c.Release >= 15 {
		shift = 1
	}
	c.beforeProfiling[id] = int64(uint32(line.InvocationCounter) >> shift)
}

func (c *converter) addProfile(line *replay.MethodData) {
	const empty, mature = 0, 2
	id := c.methodID(line.Method)
	if id == 0 || line.State == empty {
		return
	}
	classes, methods := map[int]ClassID{}, map[int]MethodID{}
	for _, cell := range line.Classes {
		classes[cell.Index] = c.classID(cell.Class.Name)
	}
	for _, cell := range line.Methods {
		methods[cell.Index] = c.methodID(cell.Method)
	}
	counters, _ := c.layout.Counters(line)
	profile, err := Cells{
		Cells: line.Cells, Shape: c.layout.Shape, Counters: counters, Reasons: replay.TrapReasons(c.Release),
		ClassAt:  func(cell int) ClassID { return classes[cell] },
		MethodAt: func(cell int) MethodID { return methods[cell] },
	}.Profile()
	if err != nil {
		c.fail("the profile of %v is damaged: %w", line.Method, err)
		return
	}
	profile.Mature, profile.Invocations = line.State == mature, max(int64(line.Count), 0)
	c.Method(id).Profile = profile
}

// workOutProfiledCalls is for files from before JDK 18, which do not say how many calls a profile has
// counted. With tiers it is those that the method's own counter has not, and without it is all.
func (c *converter) workOutProfiledCalls() {
	for id, method := range c.AllMethods() {
		if method.Profile == nil {
			continue
		}
		if profiled := method.Invocations - c.beforeProfiling[id]; profiled > 0 || c.tiered {
			method.Profile.Invocations = max(profiled, 0)
		}
	}
}
