package cli

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/report"
)

// A rehearsal reads all that its command will read of a JVM, and writes nothing. It ignores failures, which the
// command then meets itself. It returns false to ask for another instant. The last one's result may be used.
type rehearsal func(*hotspot.VM, *layout.File) bool

// acceptPID adds --pid, which takes the place of a command's first argument.
// The command's own function gets a name for the process there.
func (f *dumpFlags) acceptPID(cmd *cobra.Command, rehearse rehearsal, takesMore bool) {
	f.rehearse = rehearse
	cmd.Flags().IntVar(&f.pid, "pid", 0, "read the running JVM with the process number `N` in place of a core (Linux)")
	check, run := cmd.Args, cmd.RunE
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		switch {
		case !cmd.Flags().Changed("pid"):
			return check(cmd, args)
		case f.pid <= 0 || f.pid != int(int32(f.pid)):
			return errors.New("--pid needs the number of a process; `pgrep -a java` lists the JVMs")
		case len(args) > 0 && !takesMore:
			return fmt.Errorf("--pid takes the place of %s; give one of them", args[0])
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if f.pid != 0 {
			args = append([]string{"pid" + strconv.Itoa(f.pid)}, args...)
		}
		return run(cmd, args)
	}
}

// openProcess returns as much of the JVM behind --pid as the command reads.
func (f *dumpFlags) openProcess(cmd *cobra.Command, options core.Options, overlay *layout.File) (*core.Image, error) {
	var unopened error
	image, err := core.OpenProcess(cmd.Context(), f.pid, options, func(image *core.Image) bool {
		var vm *hotspot.VM
		vm, unopened = hotspot.Open(image, overlay)
		return unopened != nil || f.rehearse(vm, overlay)
	})
	if err != nil {
		return nil, negativeIf(err, core.ErrTooBusy)
	}
	if errors.Is(unopened, hotspot.ErrNotHotSpot) {
		return nil, errors.Join(image.Close(), fmt.Errorf("process %d is not a HotSpot JVM; "+
			"`pgrep -a java` lists the JVMs, by the numbers that they have here", f.pid))
	}
	if unopened != nil {
		return nil, errors.Join(unopened, image.Close())
	}
	warn(cmd, "%s", report.Stops(f.pid, image.Stops()))
	return image, nil
}
