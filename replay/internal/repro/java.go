package repro

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Java is an installed JVM that can replay.
type Java struct {
	JVM
	Path string `json:"path"`

	flags map[string]defaultFlag
}

// A defaultFlag is a row of -XX:+PrintFlagsFinal.
type defaultFlag struct {
	value string
	kind  string // such as "C2 product"
}

// FindJava returns the JVM in home or, if that is empty, in $JAVA_HOME or on the PATH.
func FindJava(ctx context.Context, home string) (*Java, error) {
	name := "java"
	if home = cmp.Or(home, os.Getenv("JAVA_HOME")); home != "" {
		var err error
		if name, err = filepath.Abs(filepath.Join(home, "bin", name)); err != nil {
			return nil, err
		}
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return nil, fmt.Errorf("no JVM to replay on (%w): name a JDK with --java-home DIR", err)
	}
	limited, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	java := &Java{Path: path}
	output, err := java.command(limited, "-XX:+UnlockDiagnosticVMOptions", "-XX:+UnlockExperimentalVMOptions",
		"-XX:-UsePerfData", "-XX:+PrintFlagsFinal", "-XshowSettings:properties", "-version").CombinedOutput()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, fmt.Errorf("%s does not start (%w): name a HotSpot JDK with --java-home DIR\n%s", path, err, output)
	}
	java.readSettings(string(output))
	if _, ok := java.flags["ReplayCompiles"]; !ok {
		return nil, fmt.Errorf("%s (%s) cannot replay: before JDK 20, only a debug build of HotSpot can.\n"+
			"Build one from the source of the JDK that crashed:\n"+
			"    bash configure --with-debug-level=fastdebug && make images\n"+
			"and name it with --java-home build/*-fastdebug/images/jdk", path, cmp.Or(java.Version, "version unknown"))
	}
	return java, nil
}

// readSettings reads lines such as "bool UseTLAB = true {pd product} {default}" and "os.arch = amd64".
func (j *Java) readSettings(output string) {
	j.flags = map[string]defaultFlag{}
	properties := map[string]string{}
	for line := range strings.Lines(output) {
		left, value, _ := strings.Cut(line, "=")
		value, kind, isFlag := strings.Cut(value, "{")
		value = strings.TrimSpace(value)
		switch words := strings.Fields(strings.TrimSuffix(left, ":")); {
		case isFlag && len(words) == 2:
			kind, _, _ = strings.Cut(kind, "}")
			j.flags[words[1]] = defaultFlag{value, kind}
		case len(words) == 1:
			properties[words[0]] = value
		}
	}
	major, isOld := strings.CutPrefix(properties["java.specification.version"], "1.")
	j.Major, _ = strconv.Atoi(major)
	if j.Version = properties["java.vm.version"]; isOld { // HotSpot had numbers of its own
		j.Version = properties["java.runtime.version"]
	}
	j.Arch = strings.Replace(properties["os.arch"], "x86_64", "amd64", 1)
	_, j.Debug = j.flags["CICrashAt"] // a product build lists no develop flags
}

// command prepares the JVM without the variables through which it would take more options.
func (j *Java) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, j.Path, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
		return slices.Contains([]string{"JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS", "CLASSPATH"}, name)
	})
	cmd.WaitDelay = time.Second
	return cmd
}

// has reports whether the JVM knows an option's flag. It takes any other option to be known.
func (j *Java) has(option string) bool {
	name := flagName(option)
	_, known := j.flags[name]
	return known || name == ""
}

// CPUFeatures picks the features out of HotSpot's description of a CPU, a list apart by commas.
func CPUFeatures(description string) []string {
	var features []string
	for part := range strings.SplitSeq(description, ",") {
		if part = strings.TrimSpace(part); isWord(part, ".-") {
			features = append(features, part)
		}
	}
	return features
}

// differences says how the replaying JVM differs from the one that crashed.
func differences(original, here JVM) (notes []string) {
	if original.Version != here.Version {
		notes = append(notes, fmt.Sprintf("This JVM is %s, and the original was %s. Another build may not have the bug, "+
			"or the same JDK classes; --java-home DIR chooses the JVM.", here.Version, original.Version))
	}
	if original.Arch != "" && original.Arch != here.Arch {
		return append(notes, fmt.Sprintf("This JVM compiles for %s, and the original for %s.", here.Arch, original.Arch))
	}
	// Releases name different features, so only lists of one release compare.
	if original.Major != here.Major || original.CPUFeatures == nil || here.CPUFeatures == nil {
		return notes
	}
	onlyIn := func(a, b []string) string {
		return strings.Join(slices.DeleteFunc(slices.Clone(a), func(feature string) bool {
			return slices.Contains(b, feature) || slices.Contains([]string{"hv", "ht", "tscinv", "tscinvbit"}, feature)
		}), ", ")
	}
	if lacks := onlyIn(original.CPUFeatures, here.CPUFeatures); lacks != "" {
		notes = append(notes, "This CPU lacks features that the original had, so the compiler may work differently: "+lacks+".")
	}
	if adds := onlyIn(here.CPUFeatures, original.CPUFeatures); adds != "" {
		notes = append(notes, "This CPU has features that the original lacked: "+adds+".")
	}
	return notes
}
