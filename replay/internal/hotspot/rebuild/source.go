package rebuild

import "github.com/replay/replay/replay/internal/hotspot"

// Source returns the file and the line that an instruction came from; "" or 0 if the class does not say.
// Call it inside layout.Try.
func Source(m hotspot.Method, bci int) (file string, line int) {
	if index := int(m.Holder().FileField("_source_file_name_index")); index != 0 {
		file = m.Holder().Pool().Utf8(index)
	}
	return file, (&Body{lines: readTables(m).lines}).Line(bci)
}
