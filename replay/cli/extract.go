package cli

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/casefile"
	"github.com/replay/replay/replay/internal/extract"
	"github.com/replay/replay/replay/internal/plain"
)

type extractCommand struct {
	dumpFlags
	extract.Options
	output        string
	force, asJSON bool
}

func newExtract() *cobra.Command {
	var c extractCommand
	cmd := &cobra.Command{
		Use:   "extract CORE",
		Short: "Write the case that repeats a core's compilation",
		Long: `Write a folder that repeats the compilation that crashed: a replay file for each
compilation in flight, the classes that they need, and the JVM's options.

The replay files load where the JVM's own would not, and static strings that were
computed at run time are masked, since one may be a password.

From the core of a Dart VM on MIPS it writes counters.tsv, and from Dalvik's, traces.txt.`,
		Example: `  replay extract core.4242
  replay extract --exact -o - core.4242 > replay_pid4242.log
  replay extract --method java.util.HashMap::putVal -o putval core.4242`,
		Args: arguments(1, 1),
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.StringVarP(&c.output, "output", "o", "", "the case `DIR`, or - to print only the main replay file (default CORE.replay)")
	flags.BoolVar(&c.Exact, "exact", false, "write byte for byte what the JVM would, with its faults and all strings")
	flags.StringVar(&c.Method, "method", "", "make a case for the profiled method `M`, from the profiles at the time of the dump")
	flags.IntVar(&c.CompileID, "compile-id", 0, "make a case for compilation `N`, in flight or finished")
	flags.BoolVar(&c.KeepStrings, "keep-strings", false, "keep static strings that were computed at run time")
	flags.BoolVar(&c.TrustCode, "trust-code", false, "keep names that make a replay run the application's bootstrap methods")
	flags.StringVar(&c.VMVersion, "vm-version", "", "`VERSION` of Dart or Android, if the core does not tell")
	flags.BoolVar(&c.force, "force", false, "replace files that exist with other content")
	flags.BoolVar(&c.asJSON, "json", false, "print the summary as JSON")
	cmd.MarkFlagsMutuallyExclusive("method", "compile-id")
	c.register(cmd)
	return cmd
}

func (c *extractCommand) run(cmd *cobra.Command, args []string) error {
	if cmd.Flags().Changed("compile-id") && c.CompileID <= 0 {
		return errors.New("--compile-id needs a number above zero, as -XX:+PrintCompilation and hs_err files give them")
	}
	if cmd.Flags().Changed("method") && c.Method == "" {
		return errors.New("--method needs a method, such as java.lang.String::length")
	}
	if c.output == "" {
		c.output = extract.FolderName(args[0])
	}
	if c.MainOnly = c.output == "-"; c.MainOnly && c.asJSON {
		return errors.New("--json describes a case folder, and -o - writes none; leave out one of them")
	}
	var result *extract.Result
	err := c.with(cmd, args[0], func(image *core.Image, overlay *layout.File) (err error) {
		c.Overlay = overlay
		if result, err = extract.Extract(image, c.Options); err != nil {
			return err
		}
		return c.deliver(cmd, result)
	})
	if fault, ok := errors.AsType[*core.Fault](err); ok && fault.Reason == core.Unmapped && c.layoutFile != "" {
		return fmt.Errorf("%s\nOr %s does not fit this JVM: a layout file suits only the build that it was made for. Try without --layout", err.Error(), c.layoutFile) // not wrapped: the dump lacks nothing
	}
	if errors.Is(err, extract.ErrNothing) {
		return negative(err)
	}
	if err != nil {
		return err
	}
	for _, gap := range result.Case.Missing {
		warn(cmd, "missing: %s", gap)
	}
	if len(result.Case.Missing) > 0 {
		return errNegative
	}
	return nil
}

func (c *extractCommand) deliver(cmd *cobra.Command, result *extract.Result) error {
	out := cmd.OutOrStdout()
	if c.MainOnly {
		for _, note := range notes(result) {
			warn(cmd, "%s", note)
		}
		return result.WriteMain(out)
	}
	if err := result.Case.Write(c.output, c.force); err != nil {
		return err
	}
	if c.asJSON {
		return printJSON(out, summaryJSON(c.output, result))
	}
	return printSummary(out, c.output, result)
}

func notes(result *extract.Result) []string {
	all := result.Notes
	if n := result.Case.MaskedStrings; n > 0 {
		all = append(all, fmt.Sprintf("Masked %s computed at run time; --keep-strings keeps the text.", english.Plural(n, "static string", "")))
	}
	return all
}

func printSummary(w io.Writer, folder string, result *extract.Result) error {
	var text strings.Builder
	if jvm := result.Case.JVM; jvm != nil {
		fmt.Fprintf(&text, "JVM %s, %s\n", jvm.Version, jvm.Arch)
	}
	for _, c := range result.Compilations {
		state := "in flight"
		if c.Crashed {
			state = "crashed"
		} else if c.File == result.Case.Main && result.Case.Approximate {
			state = "rebuilt"
		}
		fmt.Fprintf(&text, "%-9s  %s compiling %s", state, replay.CompilerOf(c.Level), plain.Text(c.Method.String()))
		if c.EntryBCI != replay.NormalEntry {
			fmt.Fprintf(&text, " from its loop at bci %d (OSR)", c.EntryBCI)
		}
		if c.Inlined > 0 {
			fmt.Fprintf(&text, ", %s inlined", english.Plural(c.Inlined, "call", ""))
		}
		fmt.Fprintf(&text, "\n%-9s  %s\n", "", c.File)
	}
	for _, note := range notes(result) {
		fmt.Fprintln(&text, note)
	}
	fmt.Fprintf(&text, "Wrote %s\n", folder)
	if result.Case.Counters != nil {
		fmt.Fprintf(&text, "The counters, hottest first, are in %s\n", filepath.Join(folder, casefile.CountersFile))
	}
	if result.Case.Traces != nil {
		fmt.Fprintf(&text, "The traces are in %s\n", filepath.Join(folder, casefile.TracesFile))
	}
	if len(result.Compilations) > 0 {
		fmt.Fprintf(&text, "\nNext, with a JDK of the same version:\n  replay run %s\n", plain.Shell(folder))
	}
	_, err := io.WriteString(w, plain.Lines(text.String()))
	return err
}

func summaryJSON(folder string, result *extract.Result) any {
	compilations := []map[string]any{}
	for _, c := range result.Compilations {
		compilations = append(compilations, map[string]any{
			"file": c.File, "compile_id": c.ID, "compiler": strings.ToLower(replay.CompilerOf(c.Level)), "method": c.Method.String(),
			"bci": c.EntryBCI, "level": c.Level, "inlined": c.Inlined, "crashed": c.Crashed,
		})
	}
	return map[string]any{
		"case": folder, "replay": result.Case.Main, "compilations": compilations, "approximate": result.Case.Approximate,
		"counters": result.Case.Counters != nil, "traces": result.Case.Traces != nil,
		"masked_strings": result.Case.MaskedStrings, "missing": append([]string{}, result.Case.Missing...),
	}
}
