package profile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/hotspot/ci"
	"github.com/replay/replay/replay/internal/hotspot/codecache"
)

// FromVM lists profiles in a dead JVM. Without a pattern or Top, they are those
// of the compilation that crashed, or whose code did, or else of the oldest one in
// flight; with no compilation, they are all the VM's own, ranked.
// The image must stay open while the methods are read.
func FromVM(vm *hotspot.VM, options Options) (*Listing, error) {
	r, err := layout.Get(func() *reader { return newReader(vm) })
	if fault, ok := errors.AsType[*core.Fault](err); ok && fault.Reason == core.NotKept {
		return nil, fmt.Errorf("%w: this packed core holds no profiles, as they did not bear on its crash; give the whole core", ErrNoProfile)
	}
	if err != nil {
		return nil, err
	}
	listing := &Listing{}
	inFlight, unread := ci.InFlight(vm)
	var chosen []*data
	if searching := options.Method != nil || options.Top > 0; searching && vm.Image.Packed() {
		chosen, err = searchPacked(listing, options.Method, r.crashed(listing, inFlight, unread, options))
	} else if searching {
		if !options.Live {
			// The compiler's copies are only preferred, so their absence is no news.
			chosen = r.compilation(&Listing{}, inFlight, unread)
		}
		chosen, err = r.search(listing, options.Method, chosen)
	} else if chosen = r.crashed(listing, inFlight, unread, options); len(chosen) == 0 {
		listing.Ranked = true
		chosen, err = r.search(listing, nil, nil)
	}
	if err != nil {
		return nil, err
	}
	listing.list(chosen, options, func(d *data, m *Method) { r.complete(vm.MethodOf(d.method), m, !options.NoCode) })
	return listing, nil
}

// crashed returns the profiles that bear on the crash.
func (r *reader) crashed(listing *Listing, inFlight []ci.Compilation, unread error, options Options) (list []*data) {
	var methods []hotspot.Method
	if options.BlamedPC != nil && (len(inFlight) == 0 || !inFlight[0].Crashed) {
		methods = r.compiledAt(listing, options.BlamedPC())
	}
	if methods == nil {
		if list = r.compilation(listing, inFlight, unread); !options.Live {
			return list
		}
		for _, d := range list {
			methods = append(methods, r.vm.MethodOf(d.method))
		}
		list = nil
	}
	for _, method := range methods {
		if d := r.liveOrNote(listing, method); d != nil {
			list = append(list, d)
		}
	}
	return list
}

// compiledAt returns the profiled methods in the compiled code at a pc, callers first.
func (r *reader) compiledAt(listing *Listing, pc core.Address) (methods []hotspot.Method) {
	if pc == 0 {
		return nil
	}
	seen := map[core.Address]bool{}
	var visit func(*codecache.Inlined)
	visit = func(node *codecache.Inlined) {
		if !seen[node.Method.Address] && !node.Method.Profile().IsNull() {
			methods = append(methods, node.Method)
		}
		seen[node.Method.Address] = true
		for _, callee := range node.Callees {
			visit(callee)
		}
	}
	err := layout.Try(func() {
		blob, _ := codecache.Open(r.vm).BlobAt(pc)
		code, _ := blob.NMethod()
		if visit(code.InlineTree()); methods != nil {
			listing.Notes = append(listing.Notes, fmt.Sprintf("The methods of compilation %d (level %d), whose code crashed. Their profiles may have moved on since.", code.ID(), code.Level()))
		}
	})
	if err != nil {
		listing.Missing = append(listing.Missing, "the code that crashed could not be read: "+err.Error())
	}
	return methods
}

// OfMethod returns a method's live profile with its bytecode, or only the
// bytecode if it has no profile.
func OfMethod(method hotspot.Method) (*Method, error) {
	return layout.Get(func() *Method {
		r := newReader(method.VM)
		d := &data{method: method.Ref(), source: Live, shape: r.shape}
		if !method.Profile().IsNull() {
			d = r.live(method)
		}
		m := d.decode(false)
		r.complete(method, m, true)
		return m
	})
}

// compilation returns the profiles that the main compilation in flight had copied.
// err is why some threads could not be read.
func (r *reader) compilation(listing *Listing, inFlight []ci.Compilation, err error) []*data {
	if len(inFlight) == 0 && err == nil {
		listing.Notes = append(listing.Notes, "This JVM was compiling nothing, so these are its own profiles, hottest first.")
		return nil
	}
	var result *ci.Result
	if len(inFlight) > 0 {
		result, err = inFlight[0].Replay(ci.Options{ProfilesOnly: true})
	}
	if err != nil {
		listing.Missing = append(listing.Missing, fmt.Sprintf("the compilation could not be read, so these are the VM's own profiles: %v", err))
		return nil
	}
	listing.Missing = append(listing.Missing, result.Missing()...)

	list := snapshots(result.File, r.layOut)
	c, which := inFlight[0], "which crashed"
	if !c.Crashed {
		which = "which was in flight but did not crash"
	}
	note := "The methods whose profiles were read by compilation %d (level %d), %s."
	if len(list) == 0 {
		note = "Compilation %d (level %d), %s, had read no profile, so these are the VM's own, hottest first."
	}
	listing.Notes = append(listing.Notes, fmt.Sprintf(note, c.ID, c.Level, which))
	return list
}

// searchPacked picks among the profiles that bear on the crash, which are all that a packed core holds.
func searchPacked(listing *Listing, only *replay.Pattern, held []*data) ([]*data, error) {
	const note = "A packed core holds only the profiles that bear on its crash; the others are in the whole core."
	listing.Notes = []string{note}
	var methods []replay.Method
	held = slices.DeleteFunc(held, func(d *data) bool {
		methods = append(methods, d.method)
		return only != nil && !only.Matches(d.method)
	})
	if len(held) == 0 && only != nil {
		return nil, fmt.Errorf("%w: %w\n%s", ErrNoProfile, only.NoMatch(methods), note)
	}
	return held, nil
}

// search returns the profiles that a pattern selects, or all. Where the compiler
// had made a copy, that takes the place of the live one.
func (r *reader) search(listing *Listing, only *replay.Pattern, copies []*data) ([]*data, error) {
	pattern, _ := replay.ParsePattern("*")
	if only != nil {
		pattern = *only
	}
	list := slices.DeleteFunc(copies, func(d *data) bool { return len(d.cells) == 0 || !pattern.Matches(d.method) })
	copied := make(map[uint64]bool, len(list))
	for _, d := range list {
		copied[d.method.Address] = true
	}

	found, err := ci.Profiled(r.vm, pattern)
	if err != nil && len(list)+len(found) == 0 {
		if only == nil && errors.Is(err, ci.ErrNoMatch) {
			err = errors.New("this JVM had profiled no method, as under -Xint or -XX:TieredStopAtLevel=1")
		}
		return nil, fmt.Errorf("%w: %w", ErrNoProfile, err)
	}
	if err != nil && !errors.Is(err, ci.ErrNoMatch) {
		listing.Missing = append(listing.Missing, "not every class could be searched: "+err.Error())
	}
	for _, hot := range found {
		if copied[uint64(hot.Method.Address)] {
			continue
		}
		if d := r.liveOrNote(listing, hot.Method); d != nil {
			list = append(list, d)
		}
	}
	slices.SortStableFunc(list, func(a, b *data) int { return compareMethods(a.method, b.method) })
	return list, nil
}

func (r *reader) liveOrNote(listing *Listing, method hotspot.Method) *data {
	d, err := layout.Get(func() *data { return r.live(method) })
	if err != nil {
		name, _ := layout.Get(func() string { return MethodName(method.Ref()) })
		listing.Missing = append(listing.Missing, fmt.Sprintf("the profile of %s could not be read: %v", cmp.Or(name, "the method at "+method.Address.String()), err))
	}
	return d
}
