package live

import (
	"strings"
	"testing"
)

func TestEachRefusalHasItsCure(t *testing.T) {
	for want, r := range map[string]refusal{
		"by 77; detach":             {tracer: "77", owner: "0", user: "0"},
		"until the next boot":       {tracer: "0", owner: "0", user: "0", scope: "3"},
		"--cap-add SYS_PTRACE":      {tracer: "0", owner: "5", user: "0", scope: "1"},
		"belongs to user 5":         {tracer: "0", owner: "5", user: "6", scope: "1"},
		"yama.ptrace_scope=0":       {tracer: "0", owner: "5", user: "5", scope: "1"},
		"with sudo. In a container": {tracer: "0", owner: "5", user: "5", scope: "0"},
	} {
		if got := r.cure(); !strings.Contains(got, want) {
			t.Errorf("for %+v the cure is %q, without %q", r, got, want)
		}
	}
}
