package repro

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/replay/replay/replay"
)

// wideCase has n options, n profiles, and n inlined calls in chains of three.
func wideCase(n int) subset {
	method := func(name string, i int) replay.Method {
		return replay.Method{Class: replay.Class{Name: "A"}, Name: fmt.Sprintf("%s%d_", name, i), Signature: "()V"}
	}
	compile := &replay.Compile{Method: method("root", 0), Inline: []replay.InlineNode{{Method: method("root", 0)}}}
	var whole trial
	var file replay.File
	for i := range n {
		whole.options = append(whole.options, fmt.Sprintf("option%d_", i))
		file.Lines = append(file.Lines, &replay.MethodData{Method: method("profile", i)})
		compile.Inline = append(compile.Inline, replay.InlineNode{Depth: 1 + i%3, Method: method("call", i)})
	}
	file.Lines = append(file.Lines, compile)
	return newSubset(whole, &file)
}

func holds(t trial, name string) bool {
	return bytes.Contains(t.replay, []byte(name)) || slices.Contains(t.options, name)
}

func TestShrinkLeavesNothingThatCanGo(t *testing.T) {
	const n = 12
	name := rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprintf("%s%d_", rapid.SampledFrom([]string{"option", "profile", "call"}).Draw(t, "kind"), rapid.IntRange(0, n-1).Draw(t, "i"))
	})
	rapid.Check(t, func(t *rapid.T) {
		// The crash needs one of each pair, and the second of an implication for as long as the first is there.
		either := rapid.SliceOfN(rapid.SliceOfN(name, 2, 2), 0, 4).Draw(t, "either")
		implies := rapid.SliceOfN(rapid.SliceOfN(name, 2, 2), 0, 6).Draw(t, "implies")
		crashes := func(c trial) bool {
			return !slices.ContainsFunc(either, func(p []string) bool { return !holds(c, p[0]) && !holds(c, p[1]) }) &&
				!slices.ContainsFunc(implies, func(p []string) bool { return holds(c, p[0]) && !holds(c, p[1]) })
		}
		s := shrinker{
			best: wideCase(n), workers: rapid.IntRange(1, 5).Draw(t, "workers"), progress: func(partKind, int) {},
			crashes: func(_ context.Context, c trial) (bool, error) { return crashes(c), nil },
		}
		if err := s.shrink(context.Background()); err != nil || !crashes(s.best.trial()) {
			t.Fatalf("lost the crash: %v", err)
		}
		for kind := range partKinds {
			for _, p := range s.best.parts(kind) {
				if crashes(s.best.without([]part{p}).trial()) {
					t.Fatalf("%v %d can still go", p.kind, p.index)
				}
			}
		}
	})
}

func TestShrinkKeepsTheCallersOfANeededCall(t *testing.T) {
	var replays atomic.Int64
	s := shrinker{best: wideCase(600), workers: 2, progress: func(partKind, int) {}}
	s.crashes = func(_ context.Context, c trial) (bool, error) {
		replays.Add(1)
		return holds(c, "call302_"), nil
	}
	check(t, s.shrink(t.Context()))
	equal(t, "compile A root0_ ()V 0 0 inline 4 0 0 A root0_ ()V 1 0 A call300_ ()V 2 0 A call301_ ()V 3 0 A call302_ ()V\n", string(s.best.trial().replay))
	if replays.Load() > 60 {
		t.Errorf("1800 parts took %d replays", replays.Load())
	}
}

func TestShrinkKeepsItsBestWhenStopped(t *testing.T) {
	s := shrinker{best: wideCase(9), workers: 1, progress: func(partKind, int) {}}
	s.crashes = func(_ context.Context, c trial) (bool, error) {
		if len(c.options) < 9 {
			return true, context.Canceled
		}
		return true, nil
	}
	if err := s.shrink(t.Context()); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	equal(t, []int{0, 9}, []int{len(s.best.parts(profilePart)), len(s.best.parts(optionPart))})
}

func TestSubsetKeepsTheCommentsThatActOnAReplay(t *testing.T) {
	const acting = "# linked: instanceKlass @cpi A 3 ; # link\n# rehearse: lambda (I)\ncompile A m ()V -1 4\n"
	file, err := parse([]byte("# 5 ciObject found\n" + acting))
	check(t, err)
	all := newSubset(trial{}, file)
	equal(t, acting, string(all.trial().replay))
	equal(t, 2, len(all.parts(linkPart)))
}
