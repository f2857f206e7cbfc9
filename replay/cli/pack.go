package cli

import (
	"errors"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/outfile"
	"github.com/replay/replay/replay/internal/pack"
	"github.com/replay/replay/replay/internal/report"
)

type packCommand struct {
	dumpFlags
	pack.Job
	limit  limitFlag
	asJSON bool
}

// limitFlag is a size as the kernel or `ulimit` prints it. It is nil until it is given.
type limitFlag struct{ bytes *uint64 }

func (*limitFlag) Type() string   { return "BYTES" }
func (*limitFlag) String() string { return "" }

func (f *limitFlag) Set(text string) error {
	limit, err := strconv.ParseUint(text, 10, 64)
	if text == "unlimited" || text == "-1" {
		limit, err = pack.NoLimit, nil
	}
	if err != nil {
		return errors.New("give a number of bytes, or unlimited")
	}
	f.bytes = &limit
	return nil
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
only copy, so unless it holds a compiler crash, and all that the compilation read
is in FILE, the entire core is also kept, as FILE.whole.zst, and the exit status
is 1. It is not kept if the process's own limit on cores forbids that.`,
		Example: `  replay pack core.4242 -o crash.zst
  coredumpctl dump 4242 | replay pack - -o crash.zst`,
		Args: arguments(1, 1),
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.StringVarP(&c.Output, "output", "o", "", "the `FILE` to write")
	flags.BoolVar(&c.KeepStrings, "keep-strings", false,
		"keep static strings that were computed at run time, and what extract --exact needs")
	flags.Var(&c.limit, "core-limit", "keep no entire core above this size: the kernel's %c "+
		"(default: the limit of the process behind --sysroot /proc/PID/root)")
	flags.BoolVar(&c.Force, "force", false, "replace files that exist with other content")
	flags.BoolVar(&c.asJSON, "json", false, "print the summary as JSON")
	c.register(cmd)
	c.acceptPID(cmd, func(vm *hotspot.VM, _ *layout.File) bool {
		c.Rehearse(vm)
		return true
	}, false)
	return cmd
}

func (c *packCommand) run(cmd *cobra.Command, args []string) (err error) {
	if c.Output == "" || c.Output == "-" {
		return errors.New("name the file to write, as in -o crash.zst")
	}
	for _, output := range []string{c.Output, c.Output + pack.WholeSuffix} {
		if err := outfile.RefuseInput(output, args[0], c.layoutFile); err != nil {
			return err
		}
	}
	if c.Overlay, err = c.overlay(); err != nil {
		return err
	}
	c.Input, c.Dump = args[0], c.options(cmd)
	c.CoreLimit = c.limit.bytes
	packed, err := c.pack(cmd)
	if packed.Result != nil {
		err = errors.Join(err, c.report(cmd, packed))
	}
	switch {
	case packed.Whole != "" || packed.ForbiddenBy != nil:
		warn(cmd, "%s", report.EntireCore(packed))
		return negative(err)
	case err == nil && len(packed.Case.Missing) > 0:
		return errNegative
	}
	return err
}

func (c *packCommand) pack(cmd *cobra.Command) (pack.Packed, error) {
	if c.pid == 0 {
		return c.Run(cmd.Context())
	}
	c.Dump.Record = true
	image, err := c.openProcess(cmd, c.Dump, c.Overlay)
	if err != nil {
		return pack.Packed{}, err
	}
	defer func() { _ = image.Close() }()
	return c.Write(cmd.Context(), image)
}

func (c *packCommand) report(cmd *cobra.Command, packed pack.Packed) error {
	for _, gap := range packed.Case.Missing {
		warn(cmd, "missing: %s", gap)
	}
	if !c.asJSON {
		_, err := io.WriteString(cmd.OutOrStdout(), report.Packed(c.Job, packed))
		return err
	}
	return printJSON(cmd.OutOrStdout(), map[string]any{
		"file": c.Output, "size": packed.FileSize, "memory": packed.MemoryBytes, "whole": packed.Whole,
		"compiler_crash": packed.CompilerCrash(), "masked_strings": packed.Case.MaskedStrings,
		"options": append([]string{}, packed.Case.Options...), "paths": append([]string{}, packed.Paths...),
		"missing": append([]string{}, packed.Case.Missing...), "withheld": append([]string{}, packed.Withheld...),
	})
}
