package replay

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// The starts of the comments that [File.Annotate] writes.
const (
	releaseMark = "from the core of a JDK "
	loggedMark  = "from the replay file of a JDK "
	nameMark    = "hidden class"
)

// Annotate adds comments with what a reader cannot tell from a file that has
// been cut down: the JDK release, and the name of each class that only has a path.
func (f *File) Annotate(release int) { f.annotate(fmt.Sprint(releaseMark, release)) }

// AnnotateLogged is [File.Annotate] for a file that was made from a JVM's own, and not from a core.
func (f *File) AnnotateLogged(release int) { f.annotate(fmt.Sprint(loggedMark, release)) }

func (f *File) annotate(origin string) {
	f.Lines = slices.DeleteFunc(f.Lines, func(line Line) bool { // what an earlier call added
		c, ok := line.(*Comment)
		return ok && (c.release() != 0 || strings.HasPrefix(c.Text, nameMark))
	})
	named := map[Path]bool{}
	for _, line := range f.Lines {
		if k, ok := line.(*InstanceKlass); ok && k.Class.Path != nil {
			named[*k.Class.Path] = true
		}
	}
	comments := []Line{&Comment{origin}}
	for _, line := range f.Lines {
		EachClass(line, func(c *Class) {
			if c.Path != nil && !named[*c.Path] && Spellable(c.Name) {
				named[*c.Path] = true
				var w writer
				w.class(*c)
				w.name(c.Name)
				comments = append(comments, &Comment{nameMark + string(w.text)})
			}
		})
	}
	header := slices.IndexFunc(f.Lines, func(line Line) bool {
		return line.Keyword() != "version" && line.Keyword() != "JvmtiExport"
	})
	f.Lines = slices.Insert(f.Lines, max(header, 0), comments...)
}

// release returns the release that the comment names, or 0.
func (c *Comment) release() int {
	text, marked := strings.CutPrefix(c.Text, releaseMark)
	if !marked {
		text, marked = strings.CutPrefix(c.Text, loggedMark)
	}
	if release, err := strconv.ParseUint(text, 10, 8); marked && err == nil && release >= oldestRelease {
		return int(release)
	}
	return 0
}

// learnName takes note of a comment that names a path's class. One that makes no sense is just a comment.
func (p *parser) learnName(comment string) {
	text, marked := strings.CutPrefix(comment, nameMark)
	if !marked {
		return
	}
	p.rest, p.harmless = text, true
	if class, name := p.class(), p.name("a name"); !p.failed() && class.Path != nil {
		p.hiddenNames[class.Path] = name
	}
	p.scanner = scanner{}
}
