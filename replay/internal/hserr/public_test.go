package hserr

import (
	"strings"
	"testing"
)

const failedLog = `# A fatal error has been detected by the Java Runtime Environment:
#
#  Internal Error (exceptions.cpp:574), pid=7, tid=8
#  fatal error: Saw java.io.IOException: login failed: swordfish
# and more, aborting
#
---------------  T H R E A D  ---------------
Native frames: (J=compiled Java code, j=interpreted, Vv=VM code, C=native code)
C  [libn.so+0x1100]  entered+0x0
C  [libn.so+0x1119]  innocent+0x0  (n.c:3)
C  [libn.so+0x1234]  caller+0x04
`

func TestAnExceptionsTextIsLeftOut(t *testing.T) {
	c, err := Parse(strings.NewReader(failedLog))
	if err != nil || c.Failure.Message != "fatal error: Saw java.io.IOException, aborting" {
		t.Errorf("got %+v, %v", c.Failure, err)
	}
}

func TestNoCallReturnsToTheStartOfAFunction(t *testing.T) {
	c, err := Parse(strings.NewReader(failedLog))
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"entered", "", "caller"} {
		if f := c.NativeStack[i]; f.Symbol != want || strings.Contains(f.Text, "innocent") {
			t.Errorf("frame %d is %+v, want it in %q", i, f, want)
		}
	}
}
