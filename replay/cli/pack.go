package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/pack"
	"github.com/replay/replay/replay/internal/plain"
)

type packCommand struct {
	dumpFlags
	pack.Job
	asJSON bool
}

func newPack() *cobra.Command {
	var c packCommand
	cmd := &cobra.Command{
		Use:   "pack CORE|- -o FILE",
		Short: "Shrink a core to a small file that is safe to send",
		Long: `Write a compressed core that holds only the bytes that extract, triage and
profile read. It needs no JDK, and holds no environment, application arguments or
heap. Static strings that were computed at run time are masked.

With - the core comes from a pipe, as for the kernel's core_pattern. That is its
only copy, so unless it holds a compiler crash that could be read whole, all of
it is also kept, as FILE.whole.zst, and the exit status is 1.`,
		Example: `  replay pack core.4242 -o crash.zst
  coredumpctl dump 4242 | replay pack - -o crash.zst`,
		Args: arguments(1, 1),
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.StringVarP(&c.Output, "output", "o", "", "the `FILE` to write")
	flags.BoolVar(&c.KeepStrings, "keep-strings", false, "keep static strings that were computed at run time, and what extract --exact needs")
	flags.BoolVar(&c.Force, "force", false, "replace files that exist with other content")
	flags.BoolVar(&c.asJSON, "json", false, "print the summary as JSON")
	c.register(cmd)
	return cmd
}

func (c *packCommand) run(cmd *cobra.Command, args []string) (err error) {
	if c.Output == "" || c.Output == "-" {
		return errors.New("name the file to write, as in -o crash.zst")
	}
	if c.Overlay, err = c.overlay(); err != nil {
		return err
	}
	c.Input, c.Dump = args[0], c.options(cmd)
	packed, err := c.Run(cmd.Context())
	if packed.Result != nil {
		err = errors.Join(err, c.report(cmd, packed))
	}
	if packed.Whole != "" {
		why := "this is not a compiler crash that was read whole"
		if packed.Result == nil {
			why = "no packed core was written"
		}
		warn(cmd, "%s, and a pipe cannot be read again, so all that it held is kept as %s. "+
			"That is all of the process's data: keep it private", why, packed.Whole)
	}
	switch {
	case packed.Whole != "":
		return negative(err)
	case err == nil && len(packed.Case.Missing) > 0:
		return errNegative
	}
	return err
}

func (c *packCommand) report(cmd *cobra.Command, packed pack.Packed) error {
	for _, gap := range packed.Case.Missing {
		warn(cmd, "missing: %s", gap)
	}
	if !c.asJSON {
		_, err := io.WriteString(cmd.OutOrStdout(), plain.Lines(c.summary(packed)))
		return err
	}
	return printJSON(cmd.OutOrStdout(), map[string]any{
		"file": c.Output, "size": packed.FileSize, "memory": packed.MemoryBytes, "whole": packed.Whole,
		"compiler_crash": packed.CompilerCrash(), "masked_strings": packed.Case.MaskedStrings,
		"options": append([]string{}, packed.Case.Options...), "paths": append([]string{}, packed.Paths...),
		"missing": append([]string{}, packed.Case.Missing...),
	})
}

// summary says what the file holds, so that its owner can decide whether to send it.
func (c *packCommand) summary(packed pack.Packed) string {
	var text strings.Builder
	item := func(format string, args ...any) { fmt.Fprintf(&text, "  - "+format+"\n", args...) }
	fmt.Fprintf(&text, "Wrote %s (%s), with %s of the process's memory. It holds:\n",
		c.Output, humanize.Bytes(uint64(packed.FileSize)), humanize.Bytes(uint64(packed.MemoryBytes)))
	for _, compilation := range packed.Compilations {
		item("the %s compilation of %s", replay.CompilerOf(compilation.Level), plain.Text(compilation.Method.String()))
	}
	item("class and method names, thread names, and the crashing thread's frames")
	if packed.Case.Counters != nil {
		item("Dart's unoptimized machine code, and its edge counters")
	}
	if packed.Case.Traces != nil {
		item("Dalvik's trace descriptions, with their opcodes and execution counts")
	}
	if len(packed.Compilations) > 0 {
		item("the bytecode of the classes involved, with its constants and string literals")
		item("profiles, and static final numbers")
	}
	if c.KeepStrings {
		item("static final strings, even those computed at run time, which may be secrets")
	}
	if options := packed.Case.Options; len(options) > 0 {
		item("the JVM options that shape a compilation:")
		for row := range slices.Chunk(options, 3) {
			fmt.Fprintf(&text, "      %s\n", plain.Text(strings.Join(row, " ")))
		}
	}
	for _, path := range packed.Paths {
		item("the path %s", plain.Text(path))
	}
	text.WriteString("It holds no environment, application arguments, local variables or other heap contents.\n")
	if n := packed.Case.MaskedStrings; n > 0 {
		fmt.Fprintf(&text, "Masked %s computed at run time; --keep-strings keeps the text.\n", english.Plural(n, "static string", ""))
	}
	next := "extract"
	if len(packed.Compilations) == 0 && len(packed.Notes) == 0 {
		next = "triage"
	}
	fmt.Fprintf(&text, "\nTo see what its reader will:\n  replay %s %s\n", next, plain.Shell(c.Output))
	return text.String()
}
