package extract

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/replay/replay/replay/internal/casefile"
	"github.com/replay/replay/replay/internal/crash"
	"github.com/replay/replay/replay/internal/hserr"
	"github.com/replay/replay/replay/mdo"
)

// optionList gathers the options of a case from its log.
type optionList []string

// add adds an option that a case may hold. It takes the place of an earlier one for the same flag, as for a JVM.
func (l *optionList) add(option string) {
	name := casefile.FlagName(option)
	if !casefile.Allowed(option) || slices.Contains(*l, option) {
		return
	}
	if !slices.Contains([]string{"", "CompileCommand", "CompileOnly", "DisableIntrinsic", "ControlIntrinsic"}, name) {
		*l = slices.DeleteFunc(*l, func(earlier string) bool { return casefile.FlagName(earlier) == name })
	}
	*l = append(*l, option)
}

// infer adds an option unless its flag is known already.
func (l *optionList) infer(format string, args ...any) {
	option := fmt.Sprintf(format, args...)
	if !l.has(casefile.FlagName(option)) {
		l.add(option)
	}
}

func (l *optionList) has(flag string) bool {
	return slices.ContainsFunc(*l, func(option string) bool { return casefile.FlagName(option) == flag })
}

// jvmOfLog describes the JVM that wrote a log, or returns nil if even its release is not on record.
func jvmOfLog(log *crash.Crash, setup *hserr.Setup) *casefile.JVM {
	build := log.JVM
	build.Version = cmp.Or(setup.Build.Version, build.Version)
	build.Platform = cmp.Or(build.Platform, setup.Build.Platform)
	if build.Release().Major() == 0 {
		build.Version = log.JVM.Version
	}
	if build.Release().Major() == 0 {
		return nil
	}
	arch, _, _ := strings.Cut(build.Arch(), "-") // as in linux-amd64-musl
	return &casefile.JVM{
		Version: build.Version, Major: build.Release().Major(), Arch: arch, Debug: setup.Debug,
		CPUFeatures: casefile.CPUFeatures(setup.CPU),
	}
}

// addLogged adds what a log says of its JVM: the table of flags where it has one, and else the command line.
func (l *optionList) addLogged(setup *hserr.Setup) {
	asTyped := map[string]bool{} // the flags to take from the command line
	for _, flag := range setup.Flags {
		switch carry := casefile.CarryOf(flag.Name); {
		case carry == casefile.CarryNever:
		case carry == casefile.CarryTyped && flag.Ergonomic:
			asTyped[flag.Name] = true
		case flag.IsBool && flag.Values[0] == "true":
			l.add("-XX:+" + flag.Name)
		case flag.IsBool:
			l.add("-XX:-" + flag.Name)
		default:
			for _, value := range flag.Values {
				l.add("-XX:" + flag.Name + "=" + value)
			}
		}
	}
	for _, argument := range setup.Arguments {
		if size, ok := strings.CutPrefix(argument, "-Xmx"); ok {
			argument = "-XX:MaxHeapSize=" + size
		}
		switch name := casefile.FlagName(argument); {
		case name == "":
			l.add(casefile.CarriedArgument(argument))
		case asTyped[name], setup.Flags == nil && casefile.CarryOf(name) != casefile.CarryNever:
			l.add(argument)
		}
	}
}

// commandFiles returns the flags that named a file of commands for the compilers.
func commandFiles(setup *hserr.Setup) []string {
	return slices.DeleteFunc([]string{"CompileCommandFile", "CompilerDirectivesFile"}, func(name string) bool {
		return !slices.ContainsFunc(setup.Arguments, func(a string) bool { return casefile.FlagName(a) == name })
	})
}

// addDescribed adds what the VM chose for its machine, and says only in its description of itself.
func (l *optionList) addDescribed(setup *hserr.Setup, jvm *casefile.JVM) {
	if setup.Collector != "" && !slices.ContainsFunc(*l, casefile.IsCollector) {
		l.add("-XX:+" + setup.Collector)
	}
	if setup.HeapSize > 0 {
		l.infer("-XX:MaxHeapSize=%d", setup.HeapSize)
	}
	if strings.Contains(setup.Description, " mode") {
		if strings.Contains(setup.Description, "compressed oops") {
			l.infer("-XX:+UseCompressedOops")
		} else {
			l.infer("-XX:-UseCompressedOops")
		}
		if !strings.Contains(setup.Description, "sharing") {
			l.add("-Xshare:off") // an archive holds constant pools that are already resolved
		}
	}
	if jvm != nil && slices.Contains(jvm.CPUFeatures, "sse2") {
		l.addX86(jvm.CPUFeatures)
	}
}

// addX86 keeps a JVM on a newer processor from using what the original's lacked.
func (l *optionList) addX86(features []string) {
	has := func(feature string) bool { return slices.Contains(features, feature) }
	switch {
	case has("avx512f") || has("evex"): // the most that there is
	case has("avx2"):
		l.infer("-XX:UseAVX=2")
	case has("avx"):
		l.infer("-XX:UseAVX=1")
	default:
		l.infer("-XX:UseAVX=0")
	}
	if has("avx2") {
		return // such a processor has all of the rest, though an older JVM cuts its list short
	}
	for _, f := range [...]struct{ feature, flag string }{
		{"popcnt", "UsePopCountInstruction"}, {"lzcnt", "UseCountLeadingZerosInstruction"}, {"aes", "UseAES"},
		{"bmi1", "UseBMI1Instructions"}, {"bmi1", "UseCountTrailingZerosInstruction"}, {"bmi2", "UseBMI2Instructions"},
	} {
		if !has(f.feature) {
			l.infer("-XX:-%s", f.flag)
		}
	}
}

// addWidths adds the widths of a file's profiles, where they are not the usual ones.
func (l *optionList) addWidths(shape mdo.Shape) {
	const usual = 2
	if shape.TypeProfileWidth != usual {
		l.infer("-XX:TypeProfileWidth=%d", shape.TypeProfileWidth)
	}
	if shape.BciProfileWidth != usual {
		l.infer("-XX:BciProfileWidth=%d", shape.BciProfileWidth)
	}
}
