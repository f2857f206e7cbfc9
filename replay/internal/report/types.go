package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/plain"
)

// Types writes types with their fields in memory order, and then constants.
func Types(w io.Writer, types []*layout.Type, constants []layout.Constant) error {
	table := newTypeTable(w)
	byOffset := func(a, b layout.Field) int { return cmp.Compare(a.Offset, b.Offset) }
	for _, t := range types {
		title, size := t.Name, "size unknown"
		if t.Super != nil {
			title += " : " + t.Super.Name
		}
		if t.Size > 0 {
			size = fmt.Sprintf("%d bytes", t.Size)
		}
		table.row(fmt.Sprintf("%s  (%s, %s)", title, size, t.Origin))
		for _, f := range slices.SortedStableFunc(slices.Values(t.Fields), byOffset) {
			place := fmt.Sprint(f.Offset)
			if f.Static {
				place = fmt.Sprintf("static libjvm+%#x", f.Offset)
			}
			table.row("", place, f.Name, f.CType, string(f.Origin))
		}
		table.row()
	}
	for _, c := range constants {
		table.row(c.Name, fmt.Sprint("= ", c.Value), string(c.Origin))
	}
	return table.Flush()
}

// An Object is one of the VM's C++ objects.
type Object struct {
	Address string   `json:"address"`
	Members []Member `json:"fields"`
	Type    string   `json:"type"`
}

// A Member is a field of an [Object]. It has a value or an error.
type Member struct {
	Error   string `json:"error,omitempty"`
	Meaning string `json:"meaning,omitempty"` // the name of what the value points to
	Name    string `json:"name"`
	Offset  int64  `json:"offset"`
	Type    string `json:"type"`
	Value   string `json:"value,omitempty"`
}

// WriteText writes a row for each member.
func (o Object) WriteText(w io.Writer) error {
	table := newTypeTable(w)
	for _, m := range o.Members {
		value := strings.TrimSpace(m.Value + " " + m.Meaning)
		if m.Error != "" {
			value = "absent"
		}
		table.row(fmt.Sprint(m.Offset), m.Name, m.Type, value)
	}
	return table.Flush()
}

// A typeTable reports any error when it is flushed.
type typeTable struct{ *tabwriter.Writer }

func newTypeTable(w io.Writer) typeTable { return typeTable{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)} }

func (t typeTable) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = plain.Text(cell)
	}
	_, _ = fmt.Fprintln(t, strings.Join(cells, "\t"))
}
