package replay

import "slices"

// Repair returns the file's text with the repairs that [Document.Check] names.
// A line without a problem stays as it is, but for its line end. No value is
// made up: what a JVM cannot be told is left out.
//
// It works on text that has been read, and leaves the document unchanged. For a
// file that was built from true values, use [File.Mend].
func (d *Document) Repair(supplied Supplied) []byte {
	c := d.check(supplied)
	w := writer{Dialect: d.Dialect}
	w.Faults = Faults{}
	for i, line := range d.Lines {
		compile, isCompile := line.(*Compile)
		if c.faults[i]&^(1<<Glued) == 0 || isCompile && !compile.hasNameableRoot() {
			w.raw(d.sources[i].text)
			w.end()
		} else if repaired := c.repair(line, c.faults[i]); repaired != nil {
			repaired.write(&w)
		}
	}
	return w.text
}

// repair returns a repaired copy of a line, or nil if it has to go.
func (c *checker) repair(line Line, faults kindSet) Line {
	if faults.has(NullWord) || faults.has(DamagedProfile) {
		return nil
	}
	switch l := line.(type) {
	case *StaticField:
		line = new(*l)
	case *Compile:
		line = l.Clone()
	case *MethodData:
		if faults.has(Duplicate) {
			return nil
		}
		data := *l
		data.Cells, data.Classes, data.Methods = slices.Clone(l.Cells), slices.Clone(l.Classes), slices.Clone(l.Methods)
		data.forgetDangling(c.layout.Shape)
		line = &data
	}
	alone := File{Dialect: c.doc.Dialect, Lines: []Line{line}}
	alone.keepWhatLoads()
	alone.Drop(c.unloadable)
	if len(alone.Lines) == 0 {
		return nil
	}
	return line
}
