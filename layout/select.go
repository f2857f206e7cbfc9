package layout

import "strings"

// Select returns the named types and constants, and the constants of those types.
// With no names it returns everything. It also lists the names that it does not know.
func (db *DB) Select(names ...string) (types []*Type, constants []Constant, unknown []string) {
	all := db.Constants()
	if len(names) == 0 {
		return db.Types(), all, nil
	}
	for _, name := range names {
		t, before := db.types[name], len(constants)
		for _, c := range all {
			if c.Name == name || strings.HasPrefix(c.Name, name+"::") {
				constants = append(constants, c)
			}
		}
		if t != nil {
			types = append(types, t)
		} else if len(constants) == before {
			unknown = append(unknown, name)
		}
	}
	return types, constants, unknown
}
