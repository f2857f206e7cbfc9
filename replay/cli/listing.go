package cli

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/replay/replay/core"
)

// listingFlags are the flags that counters and traces share.
type listingFlags struct {
	dumpFlags
	at        addressFlag
	vmVersion string
	json      bool
}

func (f *listingFlags) register(cmd *cobra.Command, atUsage, versionUsage string) {
	f.dumpFlags.register(cmd)
	flags := cmd.Flags()
	flags.Lookup("java-home").Hidden = true
	flags.Var(&f.at, "at", atUsage)
	flags.StringVar(&f.vmVersion, "vm-version", "", versionUsage)
	flags.BoolVar(&f.json, "json", false, "print one JSON object per line")
}

// addressFlag is an address as a debugger or a tombstone prints it: in hexadecimal, with or without 0x.
type addressFlag struct {
	core.Address
	given bool
}

func (f *addressFlag) Type() string { return "address" }

func (f *addressFlag) String() string {
	if !f.given {
		return ""
	}
	return f.Address.String()
}

func (f *addressFlag) Set(text string) error {
	n, err := strconv.ParseUint(strings.TrimPrefix(strings.ToLower(text), "0x"), 16, 64)
	if err != nil {
		return errors.New("an address is hexadecimal, such as 0x4100ac")
	}
	*f = addressFlag{core.Address(n), true}
	return nil
}

// negativeIf makes an error a negative answer if it is of the given kind.
func negativeIf(err, kind error) error {
	if errors.Is(err, kind) {
		return negative(err)
	}
	return err
}

// conclude prints what a listing lacks, and gives its exit status.
func conclude(cmd *cobra.Command, found bool, problems []error) error {
	for _, problem := range problems {
		warn(cmd, "%v", problem)
	}
	if !found || len(problems) > 0 {
		return errNegative
	}
	return nil
}
