package machine_test

import (
	"encoding/hex"
	"strings"
	"testing"

	"github.com/replay/replay/replay/internal/machine"
)

// The bytes are the GNU assembler's.
func TestOnlyImmediatesAndPaddingDoNotCount(t *testing.T) {
	for _, c := range []struct {
		arch, a, b, what string
		same             bool
	}{
		{"amd64", "b82a000000", "48b88877665544332211", "mov of a short and a long constant", true},
		{"amd64", "e800010000", "90 0f1f4000 e844332211", "call elsewhere, after padding", true},
		{"amd64", "8b0500100000", "8b0500200000", "load from another address", true},
		{"amd64", "8b460c", "8b4610", "load of another field", false},
		{"amd64", "01d8", "01c8", "add of another register", false},
		{"amd64", "c5fdfec1", "c5fdfac1", "vpaddd and vpsubd", false},
		{"aarch64", "400580d2", "600580d2 2000a0f2", "mov of a short and a long constant", true},
		{"aarch64", "200c40b9", "201040b9", "load of another field", false},
	} {
		of := func(text string) machine.Fingerprint {
			code, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
			if err != nil {
				t.Fatal(err)
			}
			return *machine.FingerprintOf(c.arch, code)
		}
		if a, b := of(c.a), of(c.b); (a == b) != c.same || a.Instructions != 1 || b.Instructions != 1 {
			t.Errorf("%s: %v and %v", c.what, a, b)
		}
	}
	if machine.FingerprintOf("s390x", []byte{7, 0}) != nil {
		t.Error("there is no reader of that code")
	}
}
