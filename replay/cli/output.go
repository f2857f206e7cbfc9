package cli

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/spf13/cobra"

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
