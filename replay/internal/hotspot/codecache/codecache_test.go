package codecache_test

import (
	"testing"

	"github.com/replay/replay/core"
	"github.com/replay/replay/fixtures"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/hotspot/codecache"
	"github.com/replay/replay/replay/internal/hotspot/rebuild"
	"github.com/replay/replay/replay/internal/java/classfile"
)

// checkCalls checks a tree against the bytecode, and returns how many calls it has.
func checkCalls(t *testing.T, node *codecache.Inlined) (calls int) {
	t.Helper()
	invokes := map[int]bool{}
	for in, err := range classfile.Instructions(rebuild.Bytecode(node.Method), nil) {
		invokes[in.BCI] = err == nil && in.Opcode.IsInvoke()
	}
	for _, callee := range node.Callees {
		if !invokes[callee.BCI] {
			t.Errorf("%v is inlined at bci %d of %v, where there is no call", callee.Method.Ref(), callee.BCI,
				node.Method.Ref())
		}
		calls += 1 + checkCalls(t, callee)
	}
	return calls
}

func checkCore(t *testing.T, path string) {
	t.Helper()
	image, err := core.Open(t.Context(), path, core.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer image.Close()
	vm, err := hotspot.Open(image, nil)
	if err != nil {
		t.Fatal(err)
	}
	methods, calls := 0, 0
	err = layout.Try(func() {
		cache := codecache.Open(vm)
		for id := range 400 {
			code, found := cache.Compiled(id)
			if !found || code.Native || code.Method().IsNull() {
				continue
			}
			if blob, ok := cache.BlobAt(code.CodeStart()); !ok || blob.Address != code.Address {
				t.Errorf("compilation %d is at %v, but its code is in the blob at %v", id, code.Address, blob.Address)
			}
			if scopes, _ := code.ScopesAt(code.CodeStart(), false); scopes[len(scopes)-1].Method != code.Method() {
				t.Errorf("the outermost scope of compilation %d is not its method", id)
			}
			methods, calls = methods+1, calls+checkCalls(t, code.InlineTree())
		}
	})
	if err != nil || methods < 10 || calls < 5 {
		t.Errorf("%s: %d methods with %d inlined calls: %v", path, methods, calls, err)
	}
}

func TestLiveInlinedCallsLieAtInvokes(t *testing.T) {
	for _, version := range []string{fixtures.JDK8, fixtures.JDK21, fixtures.JDK25} { // the three layouts that CI has
		crash, _ := fixtures.CrashTariff(t, version)
		checkCore(t, crash.Core)
	}
}
