package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/plain"
	"github.com/replay/replay/replay/internal/report"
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
	c.acceptPID(cmd, func(vm *hotspot.VM, _ *layout.File) bool {
		if types, _, _ := vm.Select(cmd.Flags().Args()...); c.at.given && len(types) > 0 {
			vm.Inspect(types[0], c.at.Address)
		}
		return true
	}, true)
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
			err = report.Types(out, types, constants)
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

// printObject gives a negative answer if a member could not be read.
func (c *typesCommand) printObject(w io.Writer, t *layout.Type, members []hotspot.Member) error {
	var unread error
	object := report.Object{Type: t.Name, Address: c.at.Address.String(), Members: []report.Member{}}
	for _, m := range members {
		member := report.Member{Name: m.Name, Type: m.CType, Offset: m.Offset, Value: m.Value, Meaning: m.Meaning}
		if m.Err != nil {
			member.Error = m.Err.Error()
			unread = cmp.Or(unread, negative(m.Err))
		}
		object.Members = append(object.Members, member)
	}
	if c.asJSON {
		return cmp.Or(printJSON(w, object), unread)
	}
	return cmp.Or(object.WriteText(w), unread)
}
