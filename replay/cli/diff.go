package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/report"
)

func newDiff() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "diff REPLAY REPLAY",
		Short: "Compare two replay files by meaning",
		Long: `Lists what two replay files do not say alike: the compilation, inlined calls,
profiles by bci, statics and classes. Addresses, comments, spelling and order do
not count. Prints nothing and exits with 0 if they mean the same, and exits with 1 if not.`,
		Example: `  replay diff crashes.log works.log`,
		Args:    arguments(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if args[0] == "-" && args[1] == "-" {
				return errors.New("only one of the files can be standard input")
			}
			a, err := readReplay(cmd, args[0])
			if err != nil {
				return err
			}
			b, err := readReplay(cmd, args[1])
			if err != nil {
				return err
			}
			differences := replay.Compare(a, b)
			if !asJSON {
				err = report.Differences(cmd.OutOrStdout(), args[0], args[1], differences)
			}
			for i := 0; asJSON && err == nil && i < len(differences); i++ {
				err = printJSON(cmd.OutOrStdout(), differences[i])
			}
			if err == nil && len(differences) > 0 {
				return errNegative
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object for each difference")
	return cmd
}
