// Package profiles chooses and reads the profiles of a JVM in a memory image: the copies that a
// compiler made, and the VM's own. Package profile has what they are read into.
package profiles

import (
	"errors"
	"fmt"
	"slices"

	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/hotspot/ci"
	"github.com/replay/replay/replay/internal/hotspot/codecache"
	"github.com/replay/replay/replay/internal/profile"
)

// List lists a JVM's profiles. Without a pattern or Top, they are those of the subject's
// compilation; with none, they are all the VM's own, ranked.
// The image must stay open while the methods are read.
func List(vm *hotspot.VM, subject ci.Subject, options profile.Options) (*profile.Listing, error) {
	r, err := layout.Get(func() *reader { return newReader(vm) })
	if hotspot.IsNotKept(err) {
		return nil, fmt.Errorf("%w: this packed core holds no profiles, as they did not bear on its crash; "+
			"give the whole core", profile.ErrNoProfile)
	}
	if err != nil {
		return nil, err
	}
	chosen, err := r.choose(subject, options)
	if err != nil {
		return nil, err
	}
	return r.listing, r.listing.Fill(chosen, options, func(d *profile.Data, m *profile.Method) {
		r.complete(vm.MethodOf(d.Method), m, !options.NoCode)
	})
}

// OfMethod returns a method's live profile with its bytecode, or only the
// bytecode if it has no profile.
func OfMethod(method hotspot.Method) (*profile.Method, error) {
	return layout.Get(func() *profile.Method {
		r := newReader(method.VM)
		d := &profile.Data{Method: method.Ref(), Source: profile.Live, Shape: r.shape}
		if !method.Profile().IsNull() {
			d = r.live(method)
		}
		m := d.Decode(false)
		r.complete(method, m, true)
		if err := errors.Join(r.listing.Missing...); err != nil {
			layout.Fail(err)
		}
		return m
	})
}

func (r *reader) choose(subject ci.Subject, options profile.Options) ([]*profile.Data, error) {
	searching := options.Method != nil || options.Top > 0 || options.Deopts
	switch {
	case searching && r.vm.Image.Packed():
		return r.searchPacked(options.Method, r.ofSubject(subject, options.Live))
	case searching && (options.Live || options.Deopts):
		return r.search(options.Method, nil)
	case searching:
		copies := r.copies(subject)
		*r.listing = profile.Listing{} // the copies are only preferred, so their absence is no news
		return r.search(options.Method, copies)
	}
	if chosen := r.ofSubject(subject, options.Live); len(chosen) > 0 {
		return chosen, nil
	}
	r.listing.Ranked = true
	return r.search(nil, nil)
}

// ofSubject returns the profiles that bear on the crash.
func (r *reader) ofSubject(subject ci.Subject, live bool) []*profile.Data {
	if methods := r.inCrashedCode(subject); methods != nil {
		return r.allLive(methods)
	}
	copies := r.copies(subject)
	if !live {
		return copies
	}
	var methods []hotspot.Method
	for _, d := range copies {
		methods = append(methods, r.vm.MethodOf(d.Method))
	}
	return r.allLive(methods)
}

// inCrashedCode returns the profiled methods in the compiled code that crashed, callers first.
func (r *reader) inCrashedCode(subject ci.Subject) (methods []hotspot.Method) {
	const part = "the code that crashed could not be read"
	r.note(part, subject.CodeErr)
	code := subject.Code
	if code.IsNull() {
		return nil
	}
	seen := map[hotspot.Method]bool{}
	var visit func(*codecache.Inlined)
	visit = func(node *codecache.Inlined) {
		if !seen[node.Method] && !node.Method.Profile().IsNull() {
			methods = append(methods, node.Method)
		}
		seen[node.Method] = true
		for _, callee := range node.Callees {
			visit(callee)
		}
	}
	r.attempt(part, func() {
		visit(code.InlineTree())
		if methods != nil {
			r.explain("The methods of compilation %d (level %d), whose code crashed. "+
				"Their profiles may have moved on since.", code.ID(), code.Level())
		}
	})
	return methods
}

// copies returns the profiles that the main compilation in flight had copied.
func (r *reader) copies(subject ci.Subject) []*profile.Data {
	const part = "the compilation could not be read, so these are the VM's own profiles"
	if len(subject.InFlight) == 0 {
		r.note(part, subject.Unread)
		if subject.Unread == nil {
			r.explain("This JVM was compiling nothing, so these are its own profiles, hottest first.")
		}
		return nil
	}
	c := subject.InFlight[0]
	var list []*profile.Data
	result, err := c.Replay(ci.Options{ProfilesOnly: true})
	if err == nil {
		err = layout.Try(func() { list = profile.Snapshots(result.File, r.layOut) })
	}
	if err != nil {
		r.note(part, err)
		return nil
	}
	for _, loss := range result.Losses() {
		r.listing.Missing = append(r.listing.Missing, loss)
	}

	which := "which crashed"
	if !c.Crashed {
		which = "which was in flight but did not crash"
	}
	if len(list) == 0 {
		r.explain("Compilation %d (level %d), %s, had read no profile, so these are the VM's own, hottest first.",
			c.ID, c.Level, which)
	} else {
		r.explain("The methods whose profiles were read by compilation %d (level %d), %s.", c.ID, c.Level, which)
	}
	return list
}

// searchPacked picks among the profiles that bear on the crash, which are all that a packed core holds.
func (r *reader) searchPacked(only *replay.Pattern, held []*profile.Data) ([]*profile.Data, error) {
	const note = "A packed core holds only the profiles that bear on its crash; the others are in the whole core."
	r.listing.Notes = []string{note}
	var methods []replay.Method
	held = slices.DeleteFunc(held, func(d *profile.Data) bool {
		methods = append(methods, d.Method)
		return only != nil && !only.Matches(d.Method)
	})
	if len(held) == 0 && only != nil {
		return nil, r.nothing(fmt.Errorf("%w\n%s", only.NoMatch(methods), note))
	}
	return held, nil
}

// search returns the profiles that a pattern selects, or all. Where the compiler
// had made a copy, that takes the place of the live one.
func (r *reader) search(only *replay.Pattern, copies []*profile.Data) ([]*profile.Data, error) {
	pattern, _ := replay.ParsePattern("*")
	if only != nil {
		pattern = *only
	}
	list := slices.DeleteFunc(copies, func(d *profile.Data) bool {
		return len(d.Cells) == 0 || !pattern.Matches(d.Method)
	})
	copied := make(map[hotspot.Method]bool, len(list))
	for _, d := range list {
		copied[r.vm.MethodOf(d.Method)] = true
	}

	found, err := r.vm.Profiled(pattern)
	noMatch := errors.Is(err, hotspot.ErrNoMatch)
	if err != nil && len(list)+len(found) == 0 {
		if only == nil && noMatch {
			err = errors.New("this JVM had profiled no method, as under -Xint or -XX:TieredStopAtLevel=1")
		}
		return nil, r.nothing(err)
	}
	if !noMatch {
		r.note("not every class could be searched", err)
	}
	var rest []hotspot.Method
	for _, hot := range found {
		if !copied[hot.Method] {
			rest = append(rest, hot.Method)
		}
	}
	list = append(list, r.allLive(rest)...)
	slices.SortStableFunc(list, profile.ByName)
	return list, nil
}

// nothing is the error for an empty listing, which must not lose what could not be read on the way.
func (r *reader) nothing(why error) error {
	return errors.Join(fmt.Errorf("%w: %w", profile.ErrNoProfile, why), errors.Join(r.listing.Missing...))
}
