package rebuild

import "github.com/replay/replay/replay/hotspot"

// Source returns the file and the line that an instruction came from; "" or 0 if the class does not say.
// Call it inside layout.Try.
func Source(m hotspot.Method, bci int) (file string, line int) {
	const field = "_source_file_name_index"
	b := builder{class: m.Holder()}
	if index := int(b.owner(field).Uint(field)); index != 0 {
		file = b.class.Pool().Utf8(index)
	}
	return file, (&Body{lines: readTables(m).lines}).Line(bci)
}
