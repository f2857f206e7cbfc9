package replay

import (
	"cmp"
	"fmt"
	"slices"
)

// NewestVersion is the highest number on a version line whose format is known.
const NewestVersion = 2

// A NewerFormatError says that a replay file is, or would be, in a format newer than [NewestVersion].
type NewerFormatError struct{ Version int }

func (e *NewerFormatError) Error() string {
	return fmt.Sprintf("replay format %d is newer than this release of replay, "+
		"which knows the formats of JDK %d to %d; use a newer replay", e.Version, oldestRelease, newestRelease)
}

// Newer returns a [*NewerFormatError] if the file's format is newer than this package, or else nil.
// Such a file's Lines are only those that look like the old ones, and may mean something else.
func (f *File) Newer() error {
	for _, line := range f.Lines {
		if v, ok := line.(*Version); ok {
			return v.newer()
		}
	}
	return nil
}

func (v *Version) newer() error {
	if v.Number > NewestVersion {
		return &NewerFormatError{v.Number}
	}
	return nil
}

// withdrawProblems leaves a file of a newer format with the problems that any format would have.
func (d *Document) withdrawProblems(newer error) {
	at := slices.IndexFunc(d.Lines, func(line Line) bool { return line.Keyword() == "version" })
	problem := Problem{
		Line: d.LineNumber(at), Kind: NewerFormat, Message: "no line is checked or changed, because " + newer.Error(),
	}
	d.Misspelled = append(slices.DeleteFunc(d.Misspelled, func(p Problem) bool { return p.Kind != Encoding }), problem)
	for i := range d.unread {
		d.unread[i].why.Kind, d.unread[i].why.Message, d.unread[i].why.Repair = NewerFormat, newer.Error(), ""
	}
}

// unchanged returns the text of every line, whether it made sense or not.
func (d *Document) unchanged() (text []byte) {
	all := slices.Clone(d.sources)
	for _, u := range d.unread {
		all = append(all, source{text: u.text, number: int32(u.why.Line)})
	}
	slices.SortStableFunc(all, func(a, b source) int { return cmp.Compare(a.number, b.number) })
	for _, s := range all {
		text = append(append(text, s.text...), '\n')
	}
	return text
}
