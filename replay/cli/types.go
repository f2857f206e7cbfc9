package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/plain"
)

type typesCommand struct {
	dumpFlags
	at     addressFlag
	asJSON bool
}

func newTypes() *cobra.Command {
	var c typesCommand
	cmd := &cobra.Command{
		Use:   "types CORE [TYPE...]",
		Short: "Print a JVM's type database, or one object",
		Long: `Print the sizes, fields and constants through which a JVM's core is read, and
where each came from: the VM's own tables, built-in data or a --layout file.

The --json output is itself a valid --layout file.`,
		Example: `  replay types core.4242 ciEnv CompileTask
  replay types core.4242 Method --at 0x7f3c5c400a58
  replay types core.4242 --json > layout.json`,
		Args: arguments(1, -1),
		RunE: c.run,
	}
	cmd.Flags().Var(&c.at, "at", "print the object of the one TYPE that lies at `ADDRESS`; 0 prints the static fields")
	cmd.Flags().BoolVar(&c.asJSON, "json", false, "print one JSON object a line")
	c.register(cmd)
	return cmd
}

func (c *typesCommand) run(cmd *cobra.Command, args []string) error {
	names, inspecting := args[1:], c.at.given
	if inspecting && len(names) != 1 {
		return errors.New("--at needs exactly one TYPE, as in: replay types CORE Method --at ADDRESS")
	}
	return c.with(cmd, args[0], func(image *core.Image, overlay *layout.File) error {
		vm, err := hotspot.Open(image, overlay)
		if err != nil {
			return err
		}
		out := bufio.NewWriter(cmd.OutOrStdout())
		types, constants, unknown := vm.Select(names...)
		switch {
		case inspecting && len(types) == 0:
			unknown = names
		case inspecting:
			err = c.printObject(out, types[0], vm.Inspect(types[0], c.at.Address))
		case c.asJSON:
			err = layout.Write(out, types, constants)
		default:
			err = printTypes(out, types, constants)
		}
		return cmp.Or(out.Flush(), err, explainUnknownTypes(vm.DB, unknown))
	})
}

func explainUnknownTypes(db *layout.DB, unknown []string) error {
	if len(unknown) == 0 {
		return nil
	}
	var names []string
	for _, t := range db.Types() {
		names = append(names, t.Name)
	}
	advice := "leave out TYPE to list them all"
	if near := plain.Nearest(unknown[0], names, 3); len(near) > 0 {
		advice = "did you mean " + strings.Join(near, " or ") + "?"
	}
	return negative(fmt.Errorf("this JVM has no type %s; %s", strings.Join(unknown, ", "), advice))
}

func printTypes(w io.Writer, types []*layout.Type, constants []layout.Constant) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, t := range types {
		title, size := t.Name, "size unknown"
		if t.Super != nil {
			title += " : " + t.Super.Name
		}
		if t.Size > 0 {
			size = fmt.Sprintf("%d bytes", t.Size)
		}
		printRow(table, fmt.Sprintf("%s  (%s, %s)", title, size, t.Origin))
		for _, f := range slices.SortedStableFunc(slices.Values(t.Fields), func(a, b layout.Field) int { return cmp.Compare(a.Offset, b.Offset) }) {
			place := fmt.Sprint(f.Offset)
			if f.Static {
				place = fmt.Sprintf("static libjvm+%#x", f.Offset)
			}
			printRow(table, "", place, f.Name, f.CType, string(f.Origin))
		}
		printRow(table)
	}
	for _, c := range constants {
		printRow(table, c.Name, fmt.Sprint("= ", c.Value), string(c.Origin))
	}
	return table.Flush()
}

func (c *typesCommand) printObject(w io.Writer, t *layout.Type, members []hotspot.Member) error {
	var unread error
	fields := []map[string]any{}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, m := range members {
		field := map[string]any{"name": m.Name, "type": m.CType, "offset": m.Offset}
		if m.Err != nil {
			unread, field["error"], m.Value = cmp.Or(unread, negative(m.Err)), m.Err.Error(), "absent"
		} else if field["value"] = m.Value; m.Meaning != "" {
			field["meaning"] = m.Meaning
		}
		if fields = append(fields, field); !c.asJSON {
			printRow(table, fmt.Sprint(m.Offset), m.Name, m.CType, strings.TrimSpace(m.Value+" "+m.Meaning))
		}
	}
	if c.asJSON {
		return cmp.Or(printJSON(w, map[string]any{"type": t.Name, "address": c.at.Address.String(), "fields": fields}), unread)
	}
	return cmp.Or(table.Flush(), unread)
}

// printRow writes to a table, which reports any error when it is flushed.
func printRow(table *tabwriter.Writer, cells ...string) {
	for i, cell := range cells {
		cells[i] = plain.Text(cell)
	}
	_, _ = fmt.Fprintln(table, strings.Join(cells, "\t"))
}
