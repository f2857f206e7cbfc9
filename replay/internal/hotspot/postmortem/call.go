package postmortem

import "github.com/replay/replay/replay/internal/hotspot/codecache"

// CrashedCall returns the frame of the compiled method whose code crashed, and that of its caller if it can be
// found. It returns none if the JVM died otherwise. Call it inside layout.Try.
func (x *Death) CrashedCall() (frames []codecache.Frame) {
	if x.BlamedPC == 0 {
		return nil
	}
	for frame := range x.cache.Walk(x.frames[0].Registers) {
		if frames = append(frames, frame); len(frames) == 2 {
			break
		}
	}
	return frames
}
