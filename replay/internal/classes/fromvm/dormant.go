package fromvm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/casefile/links"
	"github.com/replay/replay/replay/internal/java"
)

// addDormantLinks links the call sites that no line without an error can: those that lead to no
// hidden class, as inside a method handle's own code. The lines are comments until a replay
// switches them on. A method handle's own code needs none if rehearsals run all of it.
func (f *fitting) addDormantLinks(rehearsed bool) {
	if !f.File.Dialect.Paths || f.Incomplete() {
		return
	}
	named, live := map[uint64]replay.Method{}, map[replay.Path]bool{}
	for _, line := range f.File.Lines {
		switch l := line.(type) {
		case *replay.MethodState:
			named[l.Method.Address] = l.Method
		case *replay.InstanceKlass:
			if l.Class.Path != nil {
				start := *l.Class.Path
				start.Steps = ""
				live[start] = true
			}
		}
	}
	reached := f.reachedSites()
	for _, method := range f.parsed {
		ref, loadable := named[uint64(method.Address)]
		host, spelled := spell(ref.Class)
		if !loadable || !spelled || strings.ContainsAny(ref.Name+ref.Signature, oddInPath) {
			continue
		}
		f.Attempt(func() {
			if rehearsed && java.HoldsHandleCode(ref.Class.Name) {
				return
			}
			for site := range method.CallSites() {
				start := replay.Path{Host: ref.Class, Method: ref.Name, Signature: ref.Signature, Index: site.BCI}
				met := reached(site) || strings.HasPrefix(ref.Class.Name, java.InvokePackage)
				if !live[start] && met && (!site.Dynamic || f.acceptStart(start)) {
					path := fmt.Sprintf("@bci %s %s %s %d <adapter> ;", host, ref.Name, ref.Signature, site.BCI)
					f.beforeCompile(links.Line(path))
					f.LinkSitesOf(f.ClassOf(ref.Class))
				}
			}
		})
	}
}

// oddInPath holds the characters that keep a name out of a path that is to pass vetting.
const oddInPath = " \t\"\\@"

// spell returns a class as the start of a path names it.
func spell(class replay.Class) (string, bool) {
	if class.Path != nil {
		return replay.Class{Path: class.Path}.String(), true
	}
	return class.Name, !strings.ContainsAny(class.Name, oddInPath)
}

// beforeCompile adds a comment after every class has reached its state.
func (f *fitting) beforeCompile(comment string) {
	at := len(f.File.Lines)
	if at > 0 && f.File.Lines[at-1] == replay.Line(f.File.Compile()) {
		at--
	}
	f.File.Lines = slices.Insert(f.File.Lines, at, replay.Line(&replay.Comment{Text: comment}))
}
