package unwind

import (
	"debug/elf"
	"testing"

	"github.com/replay/replay/core"
)

func testWalker(t testing.TB) (*walker, *state) {
	t.Helper()
	w, err := newWalker(imageOf(t, elf.EM_X86_64, []uint64{0, uint64(stackAt) + 24, 77, 0}))
	if err != nil {
		t.Fatal(err)
	}
	s := &state{pc: 0x40102b, sp: stackAt}
	s.registers[w.machine.fp] = register{value: stackAt + 16}
	return w, s
}

func TestExpressions(t *testing.T) {
	w, s := testWalker(t)
	for name, c := range map[string]struct {
		code string
		want core.Address // 0 for an error
	}{
		"a realigned frame, as gcc writes it":    {"\x76\x78\x06", stackAt + 24},
		"a PLT entry after its push, as ld does": {"\x77\x08\x80\x00\x3f\x1a\x3b\x2a\x33\x24\x22", stackAt + 16},
		"below a bound":                          {"\x31\x32\x2a\x35\x22", 5},
		"constants of each sign":                 {"\x0a\x00\x01\x09\xff\x22\x23\x80\x01\x31\x1c", 0x17e},
		"an empty stack":                         {"\x31\x22", 0},
		"a cut operand":                          {"\x0c\x01", 0},
		"an unknown operation":                   {"\x31\x31\xe0", 0},
	} {
		if got, err := w.evaluate(s, []byte(c.code), nil); got != c.want || (err != nil) != (c.want == 0) {
			t.Errorf("%s: got %v, %v; want %v", name, got, err, c.want)
		}
	}
}

func FuzzExpressions(f *testing.F) {
	f.Add([]byte("\x77\x08\x80\x00\x3f\x1a\x3b\x2a\x33\x24\x22"))
	w, s := testWalker(f)
	f.Fuzz(func(t *testing.T, code []byte) {
		if value, err := w.evaluate(s, code, []core.Address{stackAt}); err != nil && value != 0 {
			t.Errorf("%v with the error %v", value, err)
		}
	})
}
