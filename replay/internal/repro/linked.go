package repro

import (
	"bytes"
	"maps"
	"strings"
)

// A replaying JVM compiles a call of a method handle as a trap unless the call is linked, and the only
// line that links one ends in an error, which -XX:+ReplayIgnoreInitErrors lets pass. So that a replay
// file loads anywhere, it holds such lines as comments, and they are switched on for a replay.

// DormantMark starts the text of a comment that holds such a line. A dormant ciInstanceKlass
// line describes a class of [Case.Handles], and stands for the line before it.
const DormantMark = "linked: "

const (
	dormantPrefix = "# " + DormantMark
	ignoreErrors  = "-XX:+ReplayIgnoreInitErrors"
	linkSuffix    = " # link" // a hidden class's line must end in a comment
)

// LinkLine returns the text of the comment that links a call site or resolves a constant.
func LinkLine(path string) string { return DormantMark + "instanceKlass " + path + linkSuffix }

// SetHandles gives the case copies of classes that load their method handles as constants. They
// are of use only with the dormant lines, so jvm.args then names [LinkedFile]. The same
// goes for the class that runs the main file's rehearsals, which this adds.
func (c *Case) SetHandles(copies map[string][]byte) (err error) {
	if _, class := rehearse(c.Replays[c.Main]); class != nil {
		copies = maps.Collect(maps.All(copies))
		copies[rehearsalClass] = class
	}
	// A class path of two jars would be spelled differently on Windows.
	manifest := "Manifest-Version: 1.0\r\nClass-Path: " + ClassesFile + "\r\n\r\n"
	c.Handles, err = classSet(copies).jarWith(map[string][]byte{"META-INF/MANIFEST.MF": []byte(manifest)})
	c.Linked = c.Handles != nil
	return err
}

// linkedReplay returns the content of [LinkedFile], or nil if the main file has no dormant lines.
func (c *Case) linkedReplay() []byte {
	if text, changed := activate(c.Replays[c.Main]); changed || c.Linked {
		text, _ = rehearse(text)
		return text
	}
	return nil
}

func (c *Case) hasDormantLines() bool {
	return bytes.Contains(c.Replays[c.Main], []byte(dormantPrefix))
}

// keepDormant turns the dormant lines that do not pass into plain comments.
func keepDormant(text []byte, passes func(line []byte) bool) []byte {
	kept := make([]byte, 0, len(text))
	for line := range bytes.Lines(text) {
		if live, dormant := bytes.CutPrefix(line, []byte(dormantPrefix)); dormant && !passes(live) {
			line = []byte("# left out\n")
		}
		kept = append(kept, line...)
	}
	return kept
}

// activate switches on the dormant lines. Every line keeps its number.
func activate(text []byte) (_ []byte, changed bool) {
	if !bytes.Contains(text, []byte(dormantPrefix)) {
		return text, false
	}
	var lines [][]byte
	for line := range bytes.Lines(text) {
		if live, dormant := bytes.CutPrefix(line, []byte(dormantPrefix)); dormant {
			if last := len(lines) - 1; last >= 0 && sameClassState(lines[last], live) {
				lines[last] = []byte("# replaced by the next line\n")
			}
			line, changed = live, true
		}
		lines = append(lines, line)
	}
	return bytes.Join(lines, nil), changed
}

// needsHandles tells the dormant lines that are about the classes of [Case.Handles].
func needsHandles(line []byte) bool {
	return isClassState(line) || bytes.HasPrefix(line, []byte("instanceKlass @cpi "))
}

func isClassState(line []byte) bool { return bytes.HasPrefix(line, []byte("ciInstanceKlass ")) }

func sameClassState(a, b []byte) bool {
	class := func(line []byte) []byte { return bytes.SplitN(line, []byte(" "), 3)[1] }
	return isClassState(a) && isClassState(b) && bytes.Equal(class(a), class(b))
}

// isLink reports whether a line is there only for its side effect, so that an error in it is expected.
func isLink(line string) bool { return strings.HasSuffix(line, linkSuffix) }
