package extract

import (
	"strings"

	"github.com/replay/replay/layout"
)

// noteLackingFlags keeps an option from leaving the case in silence. It is no gap: a vendor may have built without it.
func (j *jvmJob) noteLackingFlags() {
	lacking, err := layout.Get(j.vm.LackingFlags)
	if err == nil && len(lacking) > 0 { // the error is among the gaps of the options
		j.note("This JVM lacks flags that its release is known to have: %s. "+
			"If it has them under other names, the case leaves them out.", strings.Join(lacking, ", "))
	}
}
