package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/replay/replay/replay/internal/casefile"
	"github.com/replay/replay/replay/internal/outfile"
	"github.com/replay/replay/replay/internal/plain"
	"github.com/replay/replay/replay/internal/reduce"
	"github.com/replay/replay/replay/internal/report"
)

func newReduce() *cobra.Command {
	var flags runFlags
	var output string
	var force bool
	cmd := &cobra.Command{
		Use:   "reduce CASE [-- JVM_OPTIONS...]",
		Short: "Shrink a case while it keeps its crash, and find the options that stop it",
		Long: `Reduce removes inlined calls, profiles, classes and options from a case until
no single one can go without losing the crash, and writes a new case. It then
turns off the compiler's optimisations one at a time, and lists those that stop
the crash. A compilation that outlasts --timeout is reduced in the same way.
An interrupt keeps the best case so far.`,
		Example: `  replay reduce core.4242.replay
  replay reduce core.4242.replay -o small --java-home /usr/lib/jvm/temurin-21`,
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if output == "" {
				output = reducedName(args[0])
			}
			for _, path := range []string{output, filepath.Join(output, filepath.Base(args[0]))} {
				if err := outfile.RefuseInput(path, args[0]); err != nil { // a file stands for the folder that it is in
					return err
				}
			}
			defer outliveClosedPipe(cmd)()
			runner, c, err := flags.open(cmd, args)
			if err != nil {
				return err
			}
			if len(flags.javas) > 1 {
				return errors.New("reduce works on one JVM: name the build that crashed alone with --java-home")
			}
			if err := c.CanWrite(output, force); err != nil {
				return err
			}
			options := args[1:]
			if flags.bare != nil {
				if c, err = flags.bare.toReduce(cmd, &runner, flags.engines, c); err != nil {
					return err
				}
				options = runner.User.Options
			}
			progress, done := reduceProgress(cmd)
			reduction, err := reduce.Reduce(cmd.Context(), runner, flags.engines, c, progress)
			done()
			if err != nil {
				return err
			}
			for _, note := range reduction.Before.Notes {
				warn(cmd, "%s", note)
			}
			if reduction.Case == nil {
				if flags.json {
					err = printJSON(cmd.OutOrStdout(), reduction)
				}
				return errors.Join(err, negative(fmt.Errorf(
					"the case does not reproduce its crash, so there is nothing to keep:\n%s",
					strings.TrimSpace(report.Run(reduction.Before)))))
			}
			inputs := append(inputsOf(cmd, args[0]), runner.User.ClassPath...)
			if err := saveReduced(reduction.Case, output, force, inputs); err != nil {
				return err
			}
			return printReduction(cmd, flags, reduction, output, options)
		},
	}
	flags.register(cmd)
	cmd.Flags().StringVarP(&output, "output", "o", "",
		"`DIR` for the reduced case (default: the case's name and .reduced, in this folder)")
	cmd.Flags().BoolVar(&force, "force", false, "replace files that exist with other content")
	return cmd
}

func reducedName(input string) string {
	if path, err := filepath.Abs(input); err == nil {
		input = path // so that "." has a name
	}
	return strings.TrimSuffix(filepath.Base(input), ".zip") + ".reduced"
}

// saveReduced does not lose minutes of work to a name that is taken, or to a disk that has filled up.
func saveReduced(c *casefile.Case, dir string, force bool, inputs []string) error {
	err := c.Write(dir, force, inputs...)
	if err == nil {
		return nil
	}
	dir = filepath.Clean(dir)
	for _, parent := range []string{filepath.Dir(dir), os.TempDir()} {
		spare, spareErr := os.MkdirTemp(parent, filepath.Base(dir)+".")
		if spareErr == nil && c.Write(spare, false) == nil {
			return fmt.Errorf("%w\nThis time, the reduced case is in %s", err, spare)
		}
		_ = os.Remove(spare)
	}
	return err
}

func printReduction(
	cmd *cobra.Command, flags runFlags, reduction *reduce.Reduction, dir string, options []string,
) (err error) {
	if flags.json {
		err = printJSON(cmd.OutOrStdout(), struct {
			Case string `json:"case"`
			*reduce.Reduction
		}{dir, reduction})
	} else {
		next := []string{"replay", "run", dir}
		if flags.javaHomes != nil {
			next = append(next, "--java-home", flags.javaHomes[0])
		}
		if flags.engine != "" {
			next = append(next, "--engine", flags.engine)
		}
		if cmd.Flags().Changed("timeout") {
			next = append(next, "--timeout", flags.timeout.String())
		}
		if flags.trustCode {
			next = append(next, "--trust-code")
		}
		if len(options) > 0 {
			next = append(append(next, "--"), options...)
		}
		_, err = fmt.Fprint(cmd.OutOrStdout(), plain.Lines(report.Reduction(reduction, dir, next)))
	}
	if err == nil && !reduction.Whole {
		return errNegative
	}
	return err
}

// reduceProgress keeps one line up to date on a terminal.
func reduceProgress(cmd *cobra.Command) (progress reduce.Progress, done func()) {
	out := cmd.ErrOrStderr()
	if progressOn(out) == nil {
		return func(string, int, int64) {}, func() {}
	}
	bar, from := progressBar{out: out}, time.Now().Add(time.Second/2)
	return func(stage string, left int, replays int64) {
		if time.Now().After(from) {
			bar.draw(fmt.Sprintf("reducing: %d %s left, after %d replays", left, stage, replays))
		}
	}, func() { bar.draw("") }
}
