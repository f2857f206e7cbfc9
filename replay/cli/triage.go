package cli

import (
	"bufio"
	"bytes"
	"errors"

	"github.com/spf13/cobra"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/outfile"
	"github.com/replay/replay/replay/internal/report"
	"github.com/replay/replay/replay/internal/triage"
	"github.com/replay/replay/replay/internal/triage/gather"
)

type triageCommand struct {
	dumpFlags
	html               string
	all, asJSON, force bool
}

func newTriage() *cobra.Command {
	var c triageCommand
	cmd := &cobra.Command{
		Use:   "triage CORE|HS_ERR|REPLAY|DIR...",
		Short: "Say what crashed, whose fault it is, and what to do now",
		Long: `Give the verdict on a JVM's crash from whatever it left: a core, an hs_err file, a
replay file, a case, or folders of them. Files of one crash are joined, and many
crashes are grouped into distinct bugs.

The report shows no environment, no properties and no arguments, so it can be shared.`,
		Example: `  replay triage hs_err_pid4242.log
  replay triage core.4242 --html report.html
  replay triage --json /var/crash`,
		Args: arguments(1, -1),
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&c.html, "html", "",
		"also write the report, with the inline tree and the profiled bytecode, as one page in `FILE`")
	flags.BoolVar(&c.force, "force", false, "replace an HTML file that exists with other content")
	flags.BoolVar(&c.all, "all", false, "list every frame and inlined call, and the whole verdict on each bug")
	flags.BoolVar(&c.asJSON, "json", false, "print one JSON object for each input")
	c.register(cmd)
	c.acceptPID(cmd, func(vm *hotspot.VM, _ *layout.File) bool {
		gather.Examine(vm, c.html != "")
		return true
	}, false)
	return cmd
}

func (c *triageCommand) run(cmd *cobra.Command, args []string) error {
	overlay, err := c.overlay()
	if err != nil {
		return err
	}
	options := gather.Options{Core: c.options(cmd), Layout: overlay, Profiles: c.html != ""}
	var result *triage.Result
	if c.pid != 0 {
		err = c.with(cmd, args[0], func(image *core.Image, _ *layout.File) error {
			result = gather.OfImage(args[0], image, options)
			return nil
		})
	} else {
		result, err = gather.Run(cmd.Context(), args, options)
	}
	if err != nil {
		return err
	}
	if err := c.print(cmd, result); err != nil {
		return err
	}
	if c.html != "" && len(result.Groups) > 0 {
		if err := c.writePage(cmd, result); err != nil {
			return err
		}
	}
	return concludeTriage(cmd, result)
}

func (c *triageCommand) writePage(cmd *cobra.Command, result *triage.Result) error {
	for _, in := range result.Inputs {
		if err := outfile.RefuseInput(c.html, inputsOf(cmd, in.Path)...); err != nil {
			return err
		}
	}
	var page bytes.Buffer
	if err := report.Page(&page, result); err != nil {
		return err
	}
	return outfile.Write(c.html, page.Bytes(), c.force)
}

func (c *triageCommand) print(cmd *cobra.Command, result *triage.Result) error {
	if !c.asJSON {
		return report.Verdicts(cmd.OutOrStdout(), result, c.all)
	}
	out := bufio.NewWriter(cmd.OutOrStdout())
	for _, in := range result.Inputs {
		if err := printJSON(out, report.JSONOf(in)); err != nil {
			return err
		}
	}
	return out.Flush()
}

// concludeTriage says what could not be read, and gives the exit status.
func concludeTriage(cmd *cobra.Command, result *triage.Result) error {
	var status error
	for _, in := range result.Inputs {
		switch {
		case in.Err != nil && len(result.Inputs) == 1:
			return in.Err
		case in.Err != nil:
			warn(cmd, "%v", in.Err)
		case in.Kind == triage.Core:
			for _, gap := range in.Verdict.Missing() {
				warn(cmd, "%s: could not read %v", in.Path, gap)
			}
		}
		if in.Err != nil || !in.Verdict.Whole() {
			status = errNegative
		}
	}
	if len(result.Groups) == 0 {
		return errors.New("none of the inputs could be read")
	}
	return status
}
