package extract

import (
	"errors"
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

// optionReader gathers the options that shaped a dead VM's compilations.
type optionReader struct {
	vm      *hotspot.VM
	options []string
	gaps    layout.Gaps
}

// addOptions gives a case the dead VM's description and options. What cannot be read is listed as missing, and
// costs only itself.
func (j *jvmJob) addOptions() {
	r := optionReader{vm: j.vm}
	j.Case.JVM = &casefile.JVM{Major: j.vm.Version.Major(), Debug: j.vm.Is("ASSERT")}
	r.gaps.Attempt("the JVM's description", func() { describeJVM(j.Case.JVM, j.vm) })
	for _, flag := range r.addFlags() {
		if flag != "CompileCommandFile" || !r.addParsedCommands() {
			j.missing("what the file of -XX:%s said; to replay with it, add that option after --", flag)
		}
	}
	r.gaps.Attempt("the JVM's arguments", r.addArguments)
	r.gaps.Attempt("whether classes were shared", func() {
		if !j.vm.SharesClasses() {
			r.add("-Xshare:off") // an archive holds constant pools that are already resolved
		}
	})
	j.Case.Options = r.options
	for _, gap := range r.gaps.List() {
		j.missing("%s (%v), so the replay may compile differently", gap.Part, gap.Cause)
	}
}

func (r *optionReader) add(options ...string) {
	for _, option := range options {
		if casefile.Allowed(option) && !slices.Contains(r.options, option) {
			r.options = append(r.options, option)
		}
	}
}

// addFlags also returns the flags that named a file of commands for the compilers.
func (r *optionReader) addFlags() (files []string) {
	var flags []hotspot.Flag
	r.gaps.Attempt("the JVM's flags", func() { flags = r.vm.Flags() })
	for _, flag := range flags {
		err := layout.Try(func() {
			r.add(flagOptions(flag)...)
			namesFile := flag.Name == "CompileCommandFile" || flag.Name == "CompilerDirectivesFile"
			if namesFile && flag.Origin() != hotspot.Default {
				files = append(files, flag.Name)
			}
		})
		if err != nil {
			r.gaps.Note("some of the JVM's flags", fmt.Errorf("%s: %w", flag.Name, err))
		}
	}
	return files
}

// addParsedCommands reports whether it found the VM's list of compile commands. No JVM exports that list, so
// missing it is usual, but a name that the JVM should have is a gap of its own.
func (r *optionReader) addParsedCommands() bool {
	err := layout.Try(func() { r.options = withParsedCommands(r.options, r.vm) })
	if _, unknown := errors.AsType[*layout.UnknownError](err); unknown {
		r.gaps.Note("the JVM's compile commands", err)
	}
	return err == nil
}

func (r *optionReader) addArguments() {
	arguments := r.vm.Statics("Arguments")
	count := arguments.Count("_num_jvm_args", maxArguments)
	for _, at := range r.vm.Words(arguments.Pointer("_jvm_args_array"), count) {
		r.add(carriedArgument(r.vm, core.Address(at)))
	}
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
