package fromvm_test

import (
	"errors"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/replay/replay/fixtures"
	"github.com/replay/replay/fixtures/jvm"
	"github.com/replay/replay/replay/internal/extract"
)

// tally counts the samples whose replay loaded, and of those the ones with the original inline tree.
type tally struct{ samples, loaded, same int }

func (c *tally) add(tr trial, original []string) {
	c.samples++
	if tr.loaded {
		c.loaded++
	}
	if tr.verdict(original) == "" {
		c.same++
	}
}

// TestSampledCompilations crashes javac and Maven in many C2 compilations, and replays each case.
// $REPLAY_COMPILATIONS says how many for each program and JDK; one takes about ten seconds.
func TestSampledCompilations(t *testing.T) {
	count, _ := strconv.Atoi(os.Getenv("REPLAY_COMPILATIONS"))
	if count == 0 {
		t.Skip("takes minutes: set REPLAY_COMPILATIONS=25 and REPLAY_LIVE=1")
	}
	var all tallies
	for _, version := range []string{fixtures.JDK21, fixtures.JDK25} {
		jdk, maven := fixtures.JDK(t, version), fixtures.Maven(t)
		// A short run still goes through every phase of javac.
		javac := slices.DeleteFunc(must(jdk.JavacArgs(t.TempDir())), func(arg string) bool {
			return strings.HasSuffix(arg, ".java") && !strings.Contains(arg, "concurrent/Co")
		})
		for program, args := range map[string][]string{"javac": javac, "maven": must(maven.Args(t.TempDir()))} {
			args = append([]string{"-Xbatch", "-Xmx256m"}, args...)
			for _, method := range sampleMethods(t, jdk, args, count) {
				t.Run(version+" "+program+" "+strings.ReplaceAll(method, "/", "."), func(t *testing.T) {
					if crash, ok := sampleCrash(t, jdk, method, args); ok {
						all.replay(t, crash, maven.ClassPath())
					}
				})
			}
		}
	}
	t.Logf("java @jvm.args: %+v; linked: %+v; the VM's own files: %+v", all.plain, all.linked, all.own)
	if sampled := all.linked.samples; sampled < count || all.linked.same*100 < sampled*95 {
		t.Errorf("of %d samples, too few rebuild the inline tree", sampled)
	}
}

// sampleCrash reports whether this run compiled the method again. Any other failure to crash is the test's.
func sampleCrash(t *testing.T, jdk jvm.JDK, method string, args []string) (jvm.Crash, bool) {
	crash, err := jdk.Crash(t.Context(), t.TempDir(), jvm.Trap{Compiler: jvm.C2, Method: method}, args...)
	if err != nil && !errors.Is(err, jvm.ErrNotTrapped) {
		t.Fatal(err)
	}
	return crash, err == nil
}

// tallies has one for each way to replay.
type tallies struct{ plain, linked, own tally }

func (all *tallies) replay(t *testing.T, crash jvm.Crash, classPath string) {
	original, c := inlineTree(crash.Replay), extractCase(t, crash.Core, extract.Options{}).Case
	ours, full := replayCase(t, crash.JDK, c, false), replayCase(t, crash.JDK, c, true)
	// The VM's own file is given the program's jars and the case's options.
	args := []string{
		"-XX:+UnlockDiagnosticVMOptions", "-XX:+UnlockExperimentalVMOptions",
		"-XX:+ReplayCompiles", "-XX:ReplayDataFile=" + crash.Replay, "-cp", classPath,
	}
	theirs := replayWith(t, crash.JDK, crash.Dir, append(args, c.Options...)...)
	all.plain.add(ours, original)
	all.linked.add(full, original)
	all.own.add(theirs, original)
	t.Logf("%d nodes, %d classes\nplain: %s\nlinked: %s\nthe VM's file: %s", len(original), len(jarOf(c)),
		ours.verdict(original), full.verdict(original), theirs.verdict(original))
}

// sampleMethods returns methods spread evenly over a run's C2 compilations. It passes over the
// tiny ones, which are nearly half and inline nothing.
func sampleMethods(t *testing.T, jdk jvm.JDK, args []string, count int) (sample []string) {
	const smallest = 20
	args = append([]string{"-XX:+PrintCompilation"}, args...)
	log := must(exec.CommandContext(t.Context(), jdk.Tool("java"), args...).Output())
	compiled := regexp.MustCompile(`(?m)b +4 +([\w.$]+::[\w$<>]+) \((\d+) bytes\)$`)
	var methods []string
	for _, m := range compiled.FindAllStringSubmatch(string(log), -1) {
		name := strings.ReplaceAll(m[1], ".", "/")
		if must(strconv.Atoi(m[2])) >= smallest && !slices.Contains(methods, name) {
			methods = append(methods, name)
		}
	}
	for i := range count {
		sample = append(sample, methods[(2*i+1)*len(methods)/(2*count)])
	}
	return sample
}
