package extract

import (
	"github.com/replay/replay/replay/internal/casefile"
	"github.com/replay/replay/replay/internal/crash"
	"github.com/replay/replay/replay/internal/diagnose"
	"github.com/replay/replay/replay/internal/hotspot/postmortem"
)

// verdict says how the JVM died. It is worked out once, and only if it is needed.
func (j *jvmJob) verdict() *postmortem.Death {
	if j.death == nil {
		j.death = postmortem.Identify(j.vm)
	}
	return j.death
}

// addCrash records the original crash, if the main compilation or its code had a part in it.
func (j *jvmJob) addCrash(main target) {
	v := j.verdict()
	if gap, ok := v.Unknown(); ok {
		j.missing("part of the original crash's record: %v", gap)
	}
	inCode := v.BlamedPC != 0 && v.Culprit().CompileID == main.ID
	if !main.crashed && !inCode || v.Process.Alive {
		return
	}
	j.recordCrash(v.Crash, inCode)
}

// recordCrash puts a crash into the case, if it can be told again.
func (r *Result) recordCrash(c *crash.Crash, inCode bool) {
	verdict := diagnose.Of(c)
	if verdict.Cause == diagnose.Unknown || verdict.Identity.Signature == "" {
		r.note("The original crash is not on record, so `replay run` cannot tell whether it recurs; " +
			"`replay triage` says why.")
		return
	}
	r.Case.Crash = casefile.CrashOf(c)
	r.Case.Crash.Cause, r.Case.Crash.Rule = string(verdict.Cause), verdict.Rule()
	if inCode {
		r.note("The crash (%s) was in this compilation's code, so it comes back only when that runs: "+
			"with `replay extract --keep-data` and `replay run --execute`.", verdict.Identity.Signature)
	} else if verdict.Cause == diagnose.OutOfMemory {
		r.note("The JVM ran out of native memory. The method is not to blame, " +
			"and a replay will probably just compile it.")
	}
}
