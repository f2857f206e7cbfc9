package cli

import (
	"github.com/spf13/cobra"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/dalvik"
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
				style := dalvik.Style{Captions: !flags.at.given, Verbose: verbose, JSON: flags.json}
				if flags.at.given {
					return printTrace(cmd, image, flags.at.Address, opts, style)
				}
				return listTraces(cmd, image, opts, style)
			})
		},
	}
	flags.register(cmd, "print only the description at `ADDRESS`", "Android `VERSION`, from 2.3 to 4.4, if the core does not tell")
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "name the classes and methods that META entries point to")
	return cmd
}

func listTraces(cmd *cobra.Command, image *core.Image, opts dalvik.Options, style dalvik.Style) error {
	jit, err := dalvik.Find(image, opts)
	if err != nil {
		return negativeIf(err, dalvik.ErrNotFound)
	}
	problems, err := jit.Write(cmd.OutOrStdout(), style)
	if err != nil {
		return err
	}
	cmd.PrintErrln(jit.Summary())
	return conclude(cmd, jit.Len() > 0, problems)
}

func printTrace(cmd *cobra.Command, image *core.Image, at core.Address, opts dalvik.Options, style dalvik.Style) error {
	trace, version, err := dalvik.At(image, at, opts)
	if err != nil {
		return negativeIf(err, dalvik.ErrNotFound)
	}
	if err := trace.Write(cmd.OutOrStdout(), style); err != nil {
		return err
	}
	if version.Assumed {
		warn(cmd, "%s", version.Caveat())
	}
	if trace.Crashed {
		warn(cmd, "this trace's compiled code holds the crashing pc")
	}
	return conclude(cmd, true, trace.Missing(style))
}
