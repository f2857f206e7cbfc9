package repro

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/replay/replay/replay"
)

// vet turns a case, which may come from a stranger, into what is safe to hand to the JVM.
// The notes say what it left out.
func (r Runner) vet(c *Case) (t trial, notes []string, err error) {
	if c.Main == "" {
		return t, nil, ErrNoCompilation
	}
	if t.user, err = parseUserOptions(r.Options); err != nil {
		return t, nil, err
	}
	if t.classes, err = readJar(ClassesFile, c.Classes); err != nil {
		return t, nil, err
	}
	if t.user.classPath == nil { // else the user's classes stand before the copies
		if t.handles, err = readJar(HandlesFile, c.Handles); err != nil {
			return t, nil, err
		}
	}
	var refused, unknown []string
	for _, option := range c.Options {
		switch {
		case !Allowed(option):
			refused = append(refused, excerpt(option))
		case !r.Java.has(option):
			unknown = append(unknown, option)
		default:
			t.options = append(t.options, option)
		}
	}
	if refused != nil {
		notes = append(notes, "Left out of "+ArgsFile+", as not allowed in a case: "+strings.Join(refused, " ")+
			". An option that you trust can follow -- instead.")
	}
	if unknown != nil {
		notes = append(notes, "Left out, as unknown to this JVM: "+strings.Join(unknown, " ")+".")
	}

	t.replay = c.Replays[c.Main]
	find, done := classPath{t.user.classPath, t.allClasses(), t.user.moreClasses}.finder()
	defer done()
	vetter := Vetter{find, r.Java.Major}
	t.replay = keepDormant(t.replay, func(line []byte) bool {
		return (len(t.handles) > 0 || !needsHandles(line)) && (r.TrustCode || vetter.vetText(line) == nil)
	})
	if r.TrustCode {
		return t, notes, nil
	}
	if why := vetter.vetText(t.replay); why != nil {
		if t.replay, err = vetter.dropUnsafe(t.replay); err != nil {
			return t, nil, fmt.Errorf("%w\nIf you trust this case, add --trust-code", err)
		}
		notes = append(notes, fmt.Sprintf("Left out the classes whose names could run the application's code; the first: %v. "+
			"If you trust this case, --trust-code keeps them.", why))
	}
	return t, notes, nil
}

// vetText vets a replay file as the JVM will read it, without relying on our parser to agree.
func (v Vetter) vetText(text []byte) error {
	for line := range bytes.Lines(text) {
		if bytes.IndexByte(line, '@') < 0 {
			continue
		}
		line := strings.NewReplacer("\r", "", "\n", "").Replace(string(line)) // the JVM drops a CR anywhere
		words := strings.SplitN(line, " ", 5)
		isString := len(words) == 5 && words[0] == "staticfield" && words[3] == "Ljava/lang/String;" &&
			!slices.Contains(words[1:3], "") && !strings.ContainsAny(words[1]+words[2], "@\"\t")
		if words[0] == "#" || isString {
			continue
		}
		if err := v.Vet(line); err != nil {
			return err
		}
	}
	return nil
}

// dropUnsafe leaves out all that a file says of the classes whose names fail.
func (v Vetter) dropUnsafe(text []byte) ([]byte, error) {
	file, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("%w, and cannot be left out: %w", v.vetText(text), err)
	}
	file.Drop(func(class replay.Class) bool {
		return class.Path != nil && v.vetText((&replay.File{Lines: []replay.Line{&replay.InstanceKlass{Class: class}}}).Bytes()) != nil
	})
	text = file.Bytes()
	linked, _ := activate(text)
	return text, v.vetText(linked)
}
