package gather

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/casefile"
	"github.com/replay/replay/replay/internal/crash"
	"github.com/replay/replay/replay/internal/diagnose"
	"github.com/replay/replay/replay/internal/hserr"
	"github.com/replay/replay/replay/internal/profile"
	"github.com/replay/replay/replay/internal/triage"
)

// readReplay fills in an input that is a replay file.
func (r *reader) readReplay(in *triage.Input, doc *replay.Document) {
	c := &crash.Crash{PID: pidInName(in.Path), Task: taskOf(doc.Compile())}
	in.Kind, in.Verdict = triage.Replay, &triage.Verdict{Crash: c, Diagnosis: diagnose.OfReplayFile(c)}
	if c.Task != nil {
		r.addCompilation(in.Verdict, doc)
		return
	}
	in.Mentions = map[string]bool{}
	for _, line := range doc.Lines {
		if m, ok := line.(*replay.MethodState); ok {
			in.Mentions[m.Method.String()] = true
		}
	}
}

// readCase repeats the verdict that a case was made with.
func (r *reader) readCase(path string) (*triage.Verdict, error) {
	folder, err := casefile.Read(path)
	if err != nil {
		return nil, err
	}
	if folder.Main == "" {
		return nil, fmt.Errorf("%s holds no HotSpot compilation, and so no verdict. "+
			"Dart's counters are in its %s, and Dalvik's traces in its %s",
			path, casefile.CountersFile, casefile.TracesFile)
	}
	doc, stored := folder.MainCompilation().Document, cmp.Or(folder.Crash, &casefile.Crash{})
	c := &crash.Crash{
		PID: pidInName(folder.Main), Task: taskOf(doc.Compile()),
		Signal: stored.Signal, Frame: hserr.ParseFrame(stored.Frame), Thread: crash.Thread{Name: stored.Thread},
	}
	c.AbortsOnBailout = slices.Contains(folder.Options, "-XX:+AbortVMOnCompilationFailure")
	if folder.JVM != nil {
		c.JVM.Version = folder.JVM.Version
	}
	identity := crash.Identity{Signature: stored.Signature, Site: stored.Site}
	v := &triage.Verdict{Crash: c, Diagnosis: diagnose.OfCase(c, diagnose.Cause(stored.Cause), stored.Rule, identity)}
	r.addCompilation(v, doc)
	return v, nil
}

// pidInName returns the pid in the name that HotSpot gives a replay file, which the file does not hold, or 0.
func pidInName(path string) int {
	_, rest, _ := strings.Cut(filepath.Base(path), "replay_pid")
	pid, _ := strconv.Atoi(rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))])
	return pid
}

func taskOf(line *replay.Compile) *crash.Task {
	if line == nil {
		return nil
	}
	compiler := strings.ToLower(replay.CompilerOf(line.Level))
	return &crash.Task{Compiler: compiler, Level: line.Level, Method: line.Method.String(), EntryBCI: line.EntryBCI}
}

// addCompilation adds a replay file's inline tree, and its profiles, which come without bytecode.
func (r *reader) addCompilation(v *triage.Verdict, doc *replay.Document) {
	v.Inlining = inlineTree(doc.Compile())
	if !r.Profiles {
		return
	}
	if listing, err := profile.FromFile(doc, profile.Options{}); err == nil { // a file need not have any
		keepProfiles(v, listing)
	}
}

func inlineTree(line *replay.Compile) *crash.Call {
	if line == nil || len(line.Inline) == 0 {
		return nil
	}
	const maxDepth = 256 // C2 stops far short of it
	tree := line.Tree()
	var build func(i, depth int) *crash.Call
	build = func(i, depth int) *crash.Call {
		call := &crash.Call{Method: line.Inline[i].Method.String(), BCI: line.Inline[i].BCI}
		for callee := range tree.Callees(i) {
			if depth < maxDepth {
				call.Callees = append(call.Callees, build(callee, depth+1))
			}
		}
		return call
	}
	return build(0, 0)
}

// keepProfiles picks out the verdict's method and those in its inline tree, the outermost first.
func keepProfiles(v *triage.Verdict, listing *profile.Listing) {
	rank := map[string]int{v.Method: 0}
	var pending []*crash.Call
	if v.Inlining != nil {
		pending = append(pending, v.Inlining)
	}
	for len(pending) > 0 && len(rank) < maxProfiles {
		next := pending[0]
		pending = append(pending[1:], next.Callees...)
		if _, seen := rank[next.Method]; !seen {
			rank[next.Method] = len(rank)
		}
	}
	for m := range listing.Methods {
		if _, wanted := rank[m.Name]; wanted {
			v.Profiles = append(v.Profiles, m)
		}
	}
	slices.SortStableFunc(v.Profiles, func(a, b *profile.Method) int { return rank[a.Name] - rank[b.Name] })
}
