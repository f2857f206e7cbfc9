package casefile

import (
	"maps"

	"github.com/replay/replay/replay/internal/casefile/links"
)

// SetHandles gives the case copies of classes that load their method handles as constants. They
// are of use only with the dormant lines, so jvm.args then names [LinkedFile]. The same
// goes for the class that runs the main file's rehearsals, which this adds.
func (c *Case) SetHandles(copies Classes) {
	c.Handles = Classes{}
	maps.Copy(c.Handles, copies)
	delete(c.Handles, links.RehearsalClass)
	if _, class := links.Rehearse(c.MainCompilation().Text()); class != nil {
		c.Handles[links.RehearsalClass] = class
	}
	c.Linked = len(c.Handles) > 0
}

// handlesJar leads on to the other jar, as a class path of two would be spelled differently on Windows.
func (c *Case) handlesJar() ([]byte, error) {
	manifest := "Manifest-Version: 1.0\r\nClass-Path: " + ClassesFile + "\r\n\r\n"
	return c.Handles.jarWith(map[string][]byte{"META-INF/MANIFEST.MF": []byte(manifest)})
}

// linkedReplay returns the content of [LinkedFile], or nil if jvm.args does not name it.
func (c *Case) linkedReplay() []byte {
	if !c.Linked {
		return nil
	}
	text, _ := links.Activate(c.MainCompilation().Text())
	text, _ = links.Rehearse(text)
	return text
}

func (c *Case) hasDormantLines() bool { return links.HasDormant(c.MainCompilation().Text()) }
