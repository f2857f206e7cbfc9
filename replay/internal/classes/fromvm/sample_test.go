package fromvm_test

import (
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
	if c.samples++; tr.loaded {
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
	var plain, linked, own tally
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
					crash, err := jdk.Crash(t.Context(), t.TempDir(), jvm.Trap{Compiler: jvm.C2, Method: method}, args...)
					if err != nil {
						t.Skip("this run did not compile the method")
					}
					original, c := inlineTree(crash.Replay), extractCase(t, crash.Core, extract.Options{}).Case
					ours, full := replayCase(t, jdk, c, false), replayCase(t, jdk, c, true)
					// The VM's own file is given the program's jars and the case's options.
					theirs := replayWith(t, jdk, crash.Dir, slices.Concat([]string{"-XX:+UnlockDiagnosticVMOptions", "-XX:+UnlockExperimentalVMOptions",
						"-XX:+ReplayCompiles", "-XX:ReplayDataFile=" + crash.Replay, "-cp", maven.ClassPath()}, c.Options)...)
					plain.add(ours, original)
					linked.add(full, original)
					own.add(theirs, original)
					t.Logf("%d nodes, %d classes\nplain: %s\nlinked: %s\nthe VM's file: %s", len(original), len(jarOf(c)),
						ours.verdict(original), full.verdict(original), theirs.verdict(original))
				})
			}
		}
	}
	t.Logf("java @jvm.args: %+v; linked, as `replay run` has it: %+v; the VM's own files: %+v", plain, linked, own)
	if linked.samples == 0 || linked.same*100 < linked.samples*95 {
		t.Error("fewer than 95% rebuild the inline tree")
	}
}

// sampleMethods returns methods spread evenly over a run's C2 compilations. It passes over the
// tiny ones, which are nearly half and inline nothing.
func sampleMethods(t *testing.T, jdk jvm.JDK, args []string, count int) (sample []string) {
	const smallest = 20
	log := must(exec.CommandContext(t.Context(), jdk.Tool("java"), append([]string{"-XX:+PrintCompilation"}, args...)...).Output())
	var methods []string
	for _, m := range regexp.MustCompile(`(?m)b +4 +([\w.$]+::[\w$<>]+) \((\d+) bytes\)$`).FindAllStringSubmatch(string(log), -1) {
		if name := strings.ReplaceAll(m[1], ".", "/"); must(strconv.Atoi(m[2])) >= smallest && !slices.Contains(methods, name) {
			methods = append(methods, name)
		}
	}
	for i := range count {
		sample = append(sample, methods[(2*i+1)*len(methods)/(2*count)])
	}
	return sample
}
