package extract

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/casefile"
	"github.com/replay/replay/replay/internal/crash"
	"github.com/replay/replay/replay/internal/hotspot"
)

const (
	maxArguments = 1 << 16
	maxArgument  = 1 << 16
)

// optionReader gathers the options that shaped a dead VM's compilations.
type optionReader struct {
	vm       *hotspot.VM
	options  []string
	adjusted []string // the flags that a case has only as they were typed, and to which the VM gave its own value
	patched  bool     // the JVM had other classes in place of some of the JDK's
	gaps     layout.Gaps
}

// addOptions gives a case the dead VM's description and options. What cannot be read is listed as missing, and
// costs only itself.
func (j *jvmJob) addOptions() {
	r := optionReader{vm: j.vm}
	j.Case.JVM = &casefile.JVM{Major: j.vm.Version.Major(), Debug: j.vm.Is("ASSERT")}
	r.gaps.Attempt("the JVM's description", func() { describeJVM(j.Case.JVM, j.vm) })
	files := r.addFlags()
	r.gaps.Attempt("the JVM's vector width", func() { r.keepNarrowVectors(j.Case.JVM) })
	for _, flag := range files {
		if flag != "CompileCommandFile" || !r.addParsedCommands() {
			j.missingCommands(flag)
		}
	}
	r.gaps.Attempt("the JVM's arguments", r.addArguments)
	r.gaps.Attempt("whether classes were shared", func() {
		if !j.vm.SharesClasses() {
			r.add("-Xshare:off") // an archive holds constant pools that are already resolved
		}
	})
	j.Case.Options = r.options
	if r.patched {
		j.missingPatch()
	}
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
			r.addFlag(flag)
			namesFile := flag.Name == "CompileCommandFile" || flag.Name == "CompilerDirectivesFile"
			if namesFile && flag.Origin() != hotspot.Default {
				files = append(files, flag.Name)
			}
		})
		if err != nil && !hotspot.IsNotKept(err) { // a core that was packed in format 1 has fewer of them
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

// addFlag reads a flag's value only if the flag belongs in a case.
func (r *optionReader) addFlag(flag hotspot.Flag) {
	carry := casefile.CarryOf(flag.Name)
	switch {
	case carry == casefile.CarryNever:
	case flag.Name == "CodeEntryAlignment" && r.vm.Version.Major() < 21 && flag.Origin() == hotspot.Default:
		// Only a debug build takes it.
	case carry == casefile.CarryAlways:
		r.add(flagOptions(flag)...)
	case carry == casefile.CarryTyped && flag.Origin() == hotspot.Ergonomic:
		r.adjusted = append(r.adjusted, flag.Name)
	case flag.Origin() != hotspot.Default, carry == casefile.CarryOff && flag.Number() == 0:
		r.add(flagOptions(flag)...)
	}
}

// keepNarrowVectors leaves out UseAVX and MaxVectorSize where typing them would change the compilation. On
// Cascade Lake, C2 vectorises loops at half the width for as long as both flags are at their defaults.
func (r *optionReader) keepNarrowVectors(jvm *casefile.JVM) {
	const firstRelease = 19
	names := []string{"UseAVX", "MaxVectorSize"}
	if jvm.Major < firstRelease || !jvm.IsCascadeLake() || !slices.Contains(r.options, "-XX:UseAVX=3") {
		return
	}
	for _, name := range names {
		typed := false // as they seldom are; a core that was packed in format 1 does not say
		layout.Optional(func() {
			flag, ok := r.vm.LookupFlag(name)
			typed = ok && flag.Origin() != hotspot.Default
		})
		if typed {
			return
		}
	}
	r.options = slices.DeleteFunc(r.options, func(option string) bool {
		return slices.Contains(names, casefile.FlagName(option))
	})
}

// addArguments only peeks at them, since they may hold secrets. A packed core gets what the case needs of each.
func (r *optionReader) addArguments() {
	arguments := r.vm.Statics("Arguments")
	count := arguments.Count("_num_jvm_args", maxArguments)
	for _, word := range r.vm.Words(arguments.Pointer("_jvm_args_array"), count) {
		at := core.Address(word)
		argument, err := r.vm.Image.PeekCString(at, maxArgument)
		if _, lost := errors.AsType[*core.Fault](err); lost && !hotspot.IsNotKept(err) {
			layout.Fail(err)
		}
		carried := ""
		switch name := casefile.FlagName(argument); {
		case err != nil: // it is overlong, or a core that was packed in format 1 kept only its start
		case slices.Contains(r.adjusted, name) && casefile.Allowed(argument):
			carried = argument
			r.options = slices.DeleteFunc(r.options, func(old string) bool { return casefile.FlagName(old) == name })
		case patchesJDK(argument):
			carried, r.patched = patchOfJDK, true // which no case may hold, but a packed core does
		default:
			carried = casefile.CarriedArgument(argument)
		}
		r.add(carried)
		r.vm.Image.Substitute(at, []byte(strings.TrimSuffix(carried, casefile.Unnamed)+"\x00"))
	}
}

// withParsedCommands replaces the typed compile commands by the VM's own list, which has those of its file too.
func withParsedCommands(options []string, vm *hotspot.VM) []string {
	const prefix = "-XX:CompileCommand="
	options = slices.DeleteFunc(slices.Clone(options), func(option string) bool {
		return strings.HasPrefix(option, prefix) || strings.HasPrefix(option, "-XX:CompileOnly=")
	})
	options = append(options, prefix+"quiet") // a file may hold hundreds
	for _, command := range vm.CompileCommands(func(name string) bool { return casefile.Allowed(prefix + name) }) {
		if casefile.Allowed(prefix + command.String()) {
			options = append(options, prefix+command.String())
		}
	}
	return options
}

func describeJVM(jvm *casefile.JVM, vm *hotspot.VM) {
	build := crash.ParseVMInfo(vm.Description())
	jvm.Version = build.Version
	jvm.Arch, _, _ = strings.Cut(build.Arch(), "-") // as in linux-amd64-musl
	if version := vm.Statics("Abstract_VM_Version"); vm.Provides("Abstract_VM_Version::_features_string") {
		jvm.CPUFeatures = casefile.CPUFeatures(vm.Text(version.Pointer("_features_string"), maxArgument))
	}
}

// flagOptions spells a flag's value.
func flagOptions(flag hotspot.Flag) (options []string) {
	prefix := "-XX:" + flag.Name + "="
	switch flag.CType() {
	case "bool":
		if flag.Number() == 0 {
			return []string{"-XX:-" + flag.Name}
		}
		return []string{"-XX:+" + flag.Name}
	case "ccstr", "ccstrlist":
		for _, line := range flag.Lines(func(line string) bool { return casefile.Allowed(prefix + line) }) {
			options = append(options, prefix+line)
		}
		return options
	}
	return []string{prefix + flag.Value()}
}
