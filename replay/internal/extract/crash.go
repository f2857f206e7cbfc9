package extract

import (
	"fmt"

	"github.com/replay/replay/replay/internal/casefile"
	"github.com/replay/replay/replay/internal/triage"
)

// verdict says how the JVM died. It is worked out once, and only if it is needed.
func (j *jvmJob) verdict() *triage.Verdict {
	if j.death == nil {
		j.death = triage.Identify(j.vm)
	}
	return j.death
}

// addCrash records the original crash, if the main compilation or its code had a part in it.
func (j *jvmJob) addCrash(main target) {
	v := j.verdict()
	inCode := v.Process.BlamedPC != 0 && v.Crash.Culprit().CompileID == main.ID
	if !main.crashed && !inCode || v.Cause == triage.NoCrash {
		return
	}
	if v.Cause == triage.Unknown || v.Signature == "" {
		j.Notes = append(j.Notes, "The original crash is not on record, so `replay run` cannot tell whether it recurs; `replay triage` says why.")
		return
	}
	j.Case.Crash = casefile.CrashOf(v.Crash)
	j.Case.Crash.Cause = string(v.Cause)
	if inCode {
		j.Notes = append(j.Notes, fmt.Sprintf("The crash (%s) was in this compilation's code, so a replay compiles it again and does not crash.", v.Signature))
	} else if v.Cause == triage.OutOfMemory {
		j.Notes = append(j.Notes, "The JVM ran out of native memory. The method is not to blame, and a replay will probably just compile it.")
	}
}
