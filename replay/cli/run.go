package cli

import (
	"errors"
	"fmt"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/replay/replay/replay/internal/casefile"
	"github.com/replay/replay/replay/internal/engine"
	"github.com/replay/replay/replay/internal/plain"
	"github.com/replay/replay/replay/internal/report"
)

// runFlags are the flags of the commands that start a JVM.
type runFlags struct {
	javaHome        string
	engine          string
	timeout         time.Duration
	trustCode, json bool

	engines []engine.Engine // that --engine allows; set by open
}

func (f *runFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.javaHome, "java-home", "",
		"`DIR` of the JDK to replay on (default $JAVA_HOME, then the java on the PATH)")
	flags.StringVar(&f.engine, "engine", "",
		"`NAME` of the way to replay: "+engineNames()+" (default: whichever repeats the compilation)")
	flags.DurationVar(&f.timeout, "timeout", engine.DefaultTimeout, "how long one replay may take, such as 30s or 10m")
	flags.BoolVar(&f.trustCode, "trust-code", false, "let the JVM run the application's own bootstrap methods")
	flags.BoolVar(&f.json, "json", false, "print one JSON object")
}

// open reads the case that args[0] names, and finds the JVM. The other arguments are for that JVM.
func (f *runFlags) open(cmd *cobra.Command, args []string) (engine.Runner, *casefile.Case, error) {
	runner := engine.Runner{Timeout: f.timeout, TrustCode: f.trustCode}
	if f.timeout <= 0 {
		return runner, nil, errors.New("--timeout must be above zero, such as 30s")
	}
	var err error
	if f.engines, err = enginesNamed(f.engine); err != nil {
		return runner, nil, err
	}
	c, err := casefile.Open(args[0])
	if err != nil {
		return runner, nil, err
	}
	if c.Main == "" {
		return runner, nil, negative(engine.ErrNoCompilation)
	}
	if runner.User, err = engine.ParseUserOptions(args[1:]); err != nil {
		return runner, nil, err
	}
	if runner.User.Program != nil {
		warn(cmd, "A replay starts no program, so this is ignored: %s", strings.Join(runner.User.Program, " "))
	}
	runner.Java, err = engine.FindJava(cmd.Context(), f.javaHome)
	return runner, c, err
}

// outliveClosedPipe makes a closed output interrupt the command and not kill it, so that it ends its JVMs.
func outliveClosedPipe(cmd *cobra.Command) (done func()) {
	ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGPIPE)
	cmd.SetContext(ctx)
	return stop
}

func newRun() *cobra.Command {
	var flags runFlags
	var verbose bool
	cmd := &cobra.Command{
		Use:   "run CASE|REPLAY [-- JVM_OPTIONS...]",
		Short: "Repeat a case's compilation on a JVM, and compare the crashes",
		Long: `Run replays a case in a scratch folder and prints one of same-crash, other-crash,
compiled, diverged, bailed-out, not-loaded and timeout. It says compiled only if
the inline tree is the original's. The exit status is 0 for same-crash only.

It needs JDK 20 or later, or a debug build of an older one; use the build that
crashed. It leaves out the options and names of a case that could run code, but
a JVM is no sandbox: replay a stranger's case in a container.`,
		Example: `  replay run core.4242.replay --java-home /usr/lib/jvm/temurin-21
  replay run core.4242.replay -- -XX:-UseLoopPredicate
  replay run replay_pid4242.log -- -cp app.jar`,
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			defer outliveClosedPipe(cmd)()
			runner, c, err := flags.open(cmd, args)
			if err != nil {
				return err
			}
			if verbose || slices.ContainsFunc(args[1:], asksForOutput) {
				runner.Echo = func(line string) { cmd.PrintErrln(plain.Lines(line)) }
			}
			result, err := runner.Choose(cmd.Context(), flags.engines, c)
			if err != nil {
				return err
			}
			if flags.json {
				err = printJSON(cmd.OutOrStdout(), result)
			} else {
				_, err = fmt.Fprint(cmd.OutOrStdout(), plain.Lines(report.Run(result)))
			}
			for _, note := range result.Notes {
				warn(cmd, "%s", note)
			}
			if err == nil && result.Outcome != engine.SameCrash {
				return errNegative
			}
			return err
		},
	}
	flags.register(cmd)
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false,
		"show the JVM's output, as a Print or Trace option after -- also does")
	return cmd
}

func asksForOutput(option string) bool {
	return strings.Contains(option, "Print") || strings.Contains(option, "Trace") ||
		strings.Contains(option, "=print") || strings.HasPrefix(option, "-Xlog")
}
