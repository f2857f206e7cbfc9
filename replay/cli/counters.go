package cli

import (
	"github.com/spf13/cobra"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/dart"
	"github.com/replay/replay/replay/internal/report"
)

func newCounters() *cobra.Command {
	var flags listingFlags
	cmd := &cobra.Command{
		Use:   "counters CORE",
		Short: "List the edge counters of a Dart VM on MIPS",
		Long: `Lists the counters that the Dart VM's unoptimized code keeps of its control-flow
edges, hottest first, and says which function holds the crashing pc. It needs no
symbols. The core must be of a 32-bit little-endian MIPS process.`,
		Example: `  replay counters core.4242
  replay counters core.4242 --at 0x4100ac`,
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return flags.with(cmd, args[0], func(image *core.Image, overlay *layout.File) error {
				opts := dart.Options{Version: flags.vmVersion, Layout: overlay}
				if flags.at.given {
					return explainSite(cmd, image, opts, &flags)
				}
				return listCounters(cmd, image, opts, flags.json)
			})
		},
	}
	flags.register(cmd, "decode only the site at `ADDRESS`, or say why it is not a counter",
		"Dart `VERSION`, such as 1.22 or r28085, if several fit the core")
	return cmd
}

func listCounters(cmd *cobra.Command, image *core.Image, opts dart.Options, asJSON bool) error {
	profile, err := dart.Find(image, opts)
	if err != nil {
		return negativeIf(err, dart.ErrNotFound)
	}
	if asJSON {
		cmd.PrintErrln(profile.Summary())
		err = report.CountersJSON(cmd.OutOrStdout(), profile)
	} else {
		cmd.Printf("%s\n\n", profile.Summary())
		err = report.Counters(cmd.OutOrStdout(), profile)
	}
	if err != nil {
		return err
	}
	return conclude(cmd, profile.Len() > 0, profile.Problems)
}

func explainSite(cmd *cobra.Command, image *core.Image, opts dart.Options, flags *listingFlags) error {
	site, err := dart.Explain(image, flags.at.Address, opts)
	if err != nil {
		return negativeIf(err, dart.ErrNotFound)
	}
	write := report.CounterSite
	if flags.json {
		write = report.CounterSiteJSON
	}
	if err := write(cmd.OutOrStdout(), site); err != nil {
		return err
	}
	if site.Note != "" {
		warn(cmd, "%s", site.Note)
	}
	return conclude(cmd, site.WhyNot == nil, nil)
}
