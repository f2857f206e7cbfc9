package engine

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/replay/replay/replay/internal/crash"
	"github.com/replay/replay/replay/internal/snapshot"
)

func TestBlameNeedsAFairRunInTheInterpreter(t *testing.T) {
	returned := func(threw string) *Attempt {
		return &Attempt{Reading: Reading{Called: Called{Calls: 1, Returned: true, Threw: threw}}}
	}
	ended := func(c *crash.Crash, signal syscall.Signal) *Attempt {
		return &Attempt{Reading: Reading{Called: Called{Calls: 1}}, Crash: c, Ending: Ending{Signal: signal}}
	}
	whole, cut, native := snapshot.Invocation{}, snapshot.Invocation{Cut: true}, snapshot.Invocation{Native: true}
	for name, c := range map[string]struct {
		call snapshot.Invocation
		a    *Attempt
		want string
	}{
		"ran":                    {cut, returned(""), "true"},
		"a lost range check":     {whole, returned("java.lang.ArrayIndexOutOfBoundsException"), "true"},
		"a hollow method handle": {cut, returned("java.lang.NullPointerException"), ""},
		"a missing class":        {whole, returned("java.lang.NoClassDefFoundError"), ""},
		"mapped by chance":       {native, returned(""), ""},
		"crashed":                {whole, ended(&crash.Crash{Signal: "SIGSEGV"}, syscall.SIGABRT), "false"},
		"out of native memory":   {whole, ended(&crash.Crash{Exhaustion: &crash.Exhaustion{}}, 0), ""},
		"killed":                 {whole, ended(nil, syscall.SIGKILL), ""},
	} {
		var r Result
		got := ""
		if r.judgeInterpreter(&c.call, c.a); r.JITToBlame != nil {
			got = fmt.Sprint(*r.JITToBlame)
		}
		if got != c.want {
			t.Errorf("%s: the JIT is to blame: %q, and not %q", name, got, c.want)
		}
	}
}
