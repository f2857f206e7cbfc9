package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/replay/replay/replay/internal/casefile"
	"github.com/replay/replay/replay/internal/plain"
)

// printJSON writes one value on one line.
func printJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// warn writes a diagnostic, which may quote text from a dump.
func warn(cmd *cobra.Command, format string, args ...any) {
	cmd.PrintErrln("replay:", plain.Lines(fmt.Sprintf(format, args...)))
}

// inputsOf lists the files that a command reads: the paths, the files of their cases, and those that flags name.
func inputsOf(cmd *cobra.Command, paths ...string) []string {
	inputs := slices.Clone(paths)
	for _, path := range paths {
		inputs = append(inputs, casefile.Paths(path)...)
	}
	for _, name := range []string{"layout", "class-path"} {
		if flag := cmd.Flags().Lookup(name); flag != nil {
			inputs = slices.Concat(inputs, []string{flag.Value.String()}, filepath.SplitList(flag.Value.String()))
		}
	}
	return inputs
}
