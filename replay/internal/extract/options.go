package extract

import (
	"fmt"
	"slices"
	"strings"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/casefile"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/hserr"
)

const (
	maxArguments = 1 << 16
	maxArgument  = 1 << 16
)

// addOptions gives a case the dead VM's description and the options that shaped its
// compilations. What cannot be read is listed as missing, and costs only itself.
func addOptions(c *casefile.Case, vm *hotspot.VM) {
	try := func(what string, read func()) {
		if err := layout.Try(read); err != nil {
			c.Missing = append(c.Missing, what+" ("+err.Error()+"), so the replay may compile differently")
		}
	}
	add := func(options ...string) {
		for _, option := range options {
			if casefile.Allowed(option) && !slices.Contains(c.Options, option) {
				c.Options = append(c.Options, option)
			}
		}
	}
	c.JVM = &casefile.JVM{Major: vm.Version.Major(), Debug: vm.Is("ASSERT")}
	try("the JVM's description", func() { describeJVM(c.JVM, vm) })

	var flags []hotspot.Flag
	try("the JVM's flags", func() { flags = vm.Flags() })
	var lost []error
	var files []string // the flags that named one
	for _, flag := range flags {
		err := layout.Try(func() {
			add(flagOptions(flag)...)
			if (flag.Name == "CompileCommandFile" || flag.Name == "CompilerDirectivesFile") && flag.Origin() != hotspot.Default {
				files = append(files, flag.Name)
			}
		})
		if err != nil {
			lost = append(lost, fmt.Errorf("%s: %w", flag.Name, err))
		}
	}
	if lost != nil {
		try(fmt.Sprint(len(lost), " of the JVM's flags"), func() { layout.Fail(lost[0]) })
	}
	for _, flag := range files {
		if flag != "CompileCommandFile" || layout.Try(func() { c.Options = withParsedCommands(c.Options, vm) }) != nil {
			c.Missing = append(c.Missing, "what the file of -XX:"+flag+" said; to replay with it, add that option after --")
		}
	}
	try("the JVM's arguments", func() {
		arguments := vm.Statics("Arguments")
		for _, at := range vm.Words(arguments.Pointer("_jvm_args_array"), arguments.Count("_num_jvm_args", maxArguments)) {
			add(carriedArgument(vm, core.Address(at)))
		}
	})
	try("whether classes were shared", func() {
		if !vm.SharesClasses() {
			add("-Xshare:off") // an archive holds constant pools that are already resolved
		}
	})
}

// withParsedCommands replaces the typed compile commands by the VM's own list, which has those of its file too.
func withParsedCommands(options []string, vm *hotspot.VM) []string {
	const prefix = "-XX:CompileCommand="
	options = slices.DeleteFunc(slices.Clone(options), func(option string) bool {
		return strings.HasPrefix(option, prefix) || strings.HasPrefix(option, "-XX:CompileOnly=")
	})
	options = append(options, prefix+"quiet") // a file may hold hundreds
	for _, command := range vm.CompileCommands() {
		// The value is read only of a command that a case may hold.
		if casefile.Allowed(prefix+command.Name) && casefile.Allowed(prefix+command.String()) {
			options = append(options, prefix+command.String())
		}
	}
	return options
}

func describeJVM(jvm *casefile.JVM, vm *hotspot.VM) {
	build := hserr.ParseVMInfo(vm.Description())
	jvm.Version = build.Version
	jvm.Arch, _, _ = strings.Cut(strings.TrimPrefix(build.Platform, "linux-"), "-") // as in linux-amd64-musl
	if version := vm.Statics("Abstract_VM_Version"); version.Has("_features_string") {
		jvm.CPUFeatures = casefile.CPUFeatures(vm.Text(version.Pointer("_features_string"), maxArgument))
	}
}

// flagOptions spells a flag's value, which it reads only if the flag belongs in a case.
func flagOptions(flag hotspot.Flag) (options []string) {
	carry := casefile.CarryOf(flag.Name)
	if carry == casefile.CarryNever || carry != casefile.CarryAlways && flag.Origin() == hotspot.Default ||
		carry == casefile.CarryTyped && flag.Origin() == hotspot.Ergonomic {
		return nil
	}
	if flag.CType() == "bool" {
		if flag.Number() == 0 {
			return []string{"-XX:-" + flag.Name}
		}
		return []string{"-XX:+" + flag.Name}
	}
	// A flag that may be repeated keeps a line for each time.
	for value := range strings.SplitSeq(flag.Value(), "\n") {
		options = append(options, "-XX:"+flag.Name+"="+value)
	}
	return options
}

// carriedArgument reads a JVM argument only as far as it could be one that a case
// carries, since a packed core keeps what is read and the others may hold secrets.
func carriedArgument(vm *hotspot.VM, at core.Address) string {
	prefixes := casefile.ArgumentPrefixes()
	for i := 0; len(prefixes) > 0; i++ {
		next := vm.Bytes(at.Add(int64(i)), 1)[0]
		prefixes = slices.DeleteFunc(prefixes, func(prefix string) bool { return prefix[i] != next })
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return len(prefix) == i+1 }) {
			return casefile.CarriedArgument(vm.Text(at, maxArgument))
		}
	}
	return ""
}
