package crash

import "testing"

func TestSameAllowsForMissingSymbols(t *testing.T) {
	at := func(offset uint64, symbol string) Identity {
		return (&Crash{Signal: "SIGSEGV", Frame: LibraryFrame("libjvm.so", offset, symbol, 0)}).Identity()
	}
	if !at(1, "f()").Same(at(1, "")) || !at(1, "").Same(at(1, "f()")) || !at(1, "f()").Same(at(2, "f(int)")) {
		t.Error("one bug was taken for two")
	}
	if at(1, "f()").Same(at(2, "g()")) || at(1, "").Same(at(2, "")) || (Identity{}).Same(Identity{}) {
		t.Error("two bugs were taken for one")
	}
}

func TestSameCheckFollowsALineThatMoved(t *testing.T) {
	failed := func(file string, line int, message, function string) Identity {
		failure := &Failure{File: file, Line: line, Message: message}
		return (&Crash{Failure: failure, Frame: LibraryFrame("libjvm.so", 1, function, 0)}).Identity()
	}
	const written, stock = "guarantee(n < 12) failed: node 0x7f01", "Error: ShouldNotReachHere()"
	for name, c := range map[string]struct {
		a, b Identity
		want bool
	}{
		"moved":          {failed("a.cpp", 1, written, "f()"), failed("a.cpp", 9, written, "f(int)"), true},
		"other numbers":  {failed("a.cpp", 1, "bad node 17", ""), failed("a.cpp", 9, "bad node 4", "f()"), true},
		"stock, named":   {failed("a.cpp", 1, stock, "f()"), failed("a.cpp", 9, stock, "f()"), true},
		"stock, unnamed": {failed("a.cpp", 1, stock, ""), failed("a.cpp", 9, stock, "f()"), false},
		"other file":     {failed("a.cpp", 1, written, "f()"), failed("b.cpp", 1, written, "f()"), false},
		"other function": {failed("a.cpp", 1, written, "f()"), failed("a.cpp", 9, written, "g()"), false},
		"other message":  {failed("a.cpp", 1, written, "f()"), failed("a.cpp", 9, stock, "f()"), false},
		"no checks":      {Identity{Signature: "SIGSEGV in f"}, Identity{Signature: "SIGSEGV in f"}, false},
	} {
		if c.a.SameCheck(c.b) != c.want || c.b.SameCheck(c.a) != c.want {
			t.Errorf("%s: want %t of %+v and %+v", name, c.want, c.a, c.b)
		}
	}
}
