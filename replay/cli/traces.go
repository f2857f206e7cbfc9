package cli

import (
	"github.com/spf13/cobra"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/dalvik"
	"github.com/replay/replay/replay/internal/report"
)

func newTraces() *cobra.Command {
	var flags listingFlags
	var verbose bool
	cmd := &cobra.Command{
		Use:   "traces CORE",
		Short: "Print the trace descriptions of Dalvik's JIT",
		Long: `Prints the traces that Dalvik's JIT had queued, dequeued last and compiled, as the
VM's own dvmJitDumpTraceDesc does, and marks the one that holds the crashing pc.
It needs no symbols. The core must be of Android 2.3 to 4.4 on 32-bit ARM or MIPS.`,
		Example: `  replay traces core.4242 --verbose
  replay traces core.4242 --at 0x5c7d2a48`,
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return flags.with(cmd, args[0], func(image *core.Image, overlay *layout.File) error {
				opts := dalvik.Options{Version: flags.vmVersion, Layout: overlay}
				printer := tracePrinter{
					cmd: cmd, json: flags.json,
					style: dalvik.Style{Captions: !flags.at.given, Verbose: verbose || flags.json},
				}
				if flags.at.given {
					return printer.one(image, flags.at.Address, opts)
				}
				return printer.all(image, opts)
			})
		},
	}
	flags.register(cmd, "print only the description at `ADDRESS`",
		"Android `VERSION`, from 2.3 to 4.4, if the core does not tell")
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "name the classes and methods that META entries point to")
	return cmd
}

type tracePrinter struct {
	cmd   *cobra.Command
	style dalvik.Style
	json  bool
}

func (p tracePrinter) write(trace *dalvik.Trace) error {
	if p.json {
		return report.TraceJSON(p.cmd.OutOrStdout(), trace)
	}
	return trace.Write(p.cmd.OutOrStdout(), p.style)
}

func (p tracePrinter) all(image *core.Image, opts dalvik.Options) error {
	jit, err := dalvik.Find(image, opts)
	if err != nil {
		return negativeIf(err, dalvik.ErrNotFound)
	}
	problems, err := jit.Each(p.style, p.write)
	if err != nil {
		return err
	}
	p.cmd.PrintErrln(jit.Summary())
	return conclude(p.cmd, jit.Len() > 0, problems)
}

func (p tracePrinter) one(image *core.Image, at core.Address, opts dalvik.Options) error {
	trace, version, err := dalvik.At(image, at, opts)
	if err != nil {
		return negativeIf(err, dalvik.ErrNotFound)
	}
	if err := p.write(&trace); err != nil {
		return err
	}
	if version.Assumed {
		warn(p.cmd, "%s", version.Caveat())
	}
	if trace.Crashed {
		warn(p.cmd, "this trace's compiled code holds the crashing pc")
	}
	return conclude(p.cmd, true, trace.Missing(p.style))
}
