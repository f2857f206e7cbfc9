package crash

import "testing"

func TestAStubHasOneNameInEveryRelease(t *testing.T) {
	for _, symbol := range []string{
		"StubRoutines::call_stub", "StubRoutines::Stub Generator call_stub_stub",
		"StubRoutines::call_stub_stub (stub gen)",
	} {
		if got := (Frame{Kind: Stub, Symbol: symbol}).Function(); got != "StubRoutines::call_stub" {
			t.Errorf("%s is called %s", symbol, got)
		}
	}
}
