// Command replay reads a dead VM's core dump and writes what it takes to repeat
// its JIT compiler's crash on another machine.
package main

import (
	"os"

	"github.com/replay/replay/replay/cli"
)

func main() { os.Exit(cli.Main()) }
