package layout

import (
	"fmt"
	"slices"
)

// unexported returns entries without what the VM's own tables say too, and an error if they say otherwise.
// The addresses of static fields tell almost any two builds apart.
func (db *DB) unexported(entries []entry) ([]entry, error) {
	var rest []entry
	for _, e := range entries {
		if db.constants[e.Constant].Origin == FromVM {
			continue
		}
		if t := db.types[e.Type]; t != nil && t.Origin == FromVM {
			for _, f := range e.Fields {
				if own := t.own(f.Name); own != nil && f.Offset != nil && own.Offset != *f.Offset {
					return nil, fmt.Errorf("it describes another build: it has %s::%s at %d, and this JVM at %d. "+
						"Make it again from the debug information of the very build that crashed",
						t.Name, f.Name, *f.Offset, own.Offset)
				}
			}
			e.Fields = slices.DeleteFunc(slices.Clone(e.Fields), func(f fieldEntry) bool {
				known := t.Field(f.Name)
				return known != nil && known.Origin == FromVM
			})
			if t.Super != nil {
				e.Super = ""
			}
		}
		rest = append(rest, e)
	}
	return rest, nil
}
