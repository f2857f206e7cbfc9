package fromvm_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/replay/replay/core"
	"github.com/replay/replay/fixtures/jvm"
	"github.com/replay/replay/replay/internal/casefile"
	"github.com/replay/replay/replay/internal/casefile/links"
	"github.com/replay/replay/replay/internal/extract"
	"github.com/replay/replay/replay/internal/java/classfile"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func extractWith(t testing.TB, path string, options extract.Options) (*extract.Result, error) {
	image := must(core.Open(t.Context(), path, core.Options{}))
	defer image.Close()
	return extract.Extract(image, options)
}

// extractCase is for a sound dump, which must lack nothing.
func extractCase(t testing.TB, path string, options extract.Options) *extract.Result {
	t.Helper()
	result, err := extractWith(t, path, options)
	if err != nil {
		t.Fatal(err)
	}
	if missing := result.Case.Missing; len(missing) > 0 {
		t.Errorf("missing: %q", missing)
	}
	return result
}

func mainFile(c *casefile.Case) string { return string(c.MainCompilation().Text()) }

// jarOf returns the classes of a case by entry name, less the suffix.
func jarOf(c *casefile.Case) map[string]*classfile.Class {
	classes := map[string]*classfile.Class{}
	for name, content := range c.Classes {
		classes[name] = must(classfile.Parse(content))
	}
	return classes
}

// inlineTree reads a file's last line, and gives all hidden classes one name. It does not use
// this project's parser, which is for whole files.
func inlineTree(path string) []string {
	text := strings.TrimSpace(string(must(os.ReadFile(path))))
	line := text[strings.LastIndexByte(text, '\n')+1:]
	line = regexp.MustCompile(`@(bci|cpi) .*? ; |\S*[+_]0x[0-9a-f]{8,}`).ReplaceAllString(line, "hidden ")
	_, list, _ := strings.Cut(line, " inline ")
	words := strings.Fields(list)[1:]
	width := 5
	if strings.HasPrefix(text, "version") {
		width = 6 // with the late flag
	}
	var nodes []string
	for node := range slices.Chunk(words, width) {
		nodes = append(nodes, strings.Join(node, " "))
	}
	return nodes
}

// A trial is one replay on a real JVM.
type trial struct {
	loaded bool     // the JVM compiled the method, and refused no line
	tree   []string // as that JVM dumped it
	output string
}

// replayWith runs java in a folder. The lines that only link a call site end in an error by design.
func replayWith(t testing.TB, jdk jvm.JDK, dir string, args ...string) trial {
	t.Helper()
	const pattern = "replay_pid*_compid*.log"
	before := must(filepath.Glob(filepath.Join(dir, pattern)))
	java := exec.CommandContext(t.Context(), jdk.Tool("java"), append(args, "-XX:CompileCommand=quiet",
		"-XX:CompileCommand=DumpReplay,*::*", "-XX:-CreateCoredumpOnCrash")...)
	java.Dir = dir
	output, err := java.CombinedOutput()
	result := trial{output: string(output)}
	after := must(filepath.Glob(filepath.Join(dir, pattern)))
	dumped := slices.DeleteFunc(after, func(path string) bool { return slices.Contains(before, path) })
	refused := strings.Count(result.output, "Error while parsing")
	if slices.Contains(args, ignoreErrors) {
		refused -= strings.Count(result.output, ": expected hidden class")
		refused -= strings.Count(result.output, ": tag mismatch")
	}
	if result.loaded = err == nil && refused == 0 && len(dumped) == 1; result.loaded {
		result.tree = inlineTree(dumped[0])
	}
	return result
}

const ignoreErrors = "-XX:+ReplayIgnoreInitErrors"

// replayCase replays a case by hand, as its jvm.args advises: plainly, or with its method handle calls linked.
func replayCase(t testing.TB, jdk jvm.JDK, c *casefile.Case, link bool) trial {
	t.Helper()
	dir, args := t.TempDir(), []string{"@" + casefile.ArgsFile}
	written := *c
	if link && strings.Contains(mainFile(c), links.DormantMark) {
		written.Linked, args = true, append(args, ignoreErrors)
	}
	if err := written.Write(dir, false); err != nil {
		t.Fatal(err)
	}
	return replayWith(t, jdk, dir, args...)
}

// verdict says how a trial differs from the original compilation, or returns "".
func (tr trial) verdict(original []string) string {
	if !tr.loaded {
		lines := strings.Split(strings.TrimSpace(tr.output), "\n")
		return "not loaded: " + strings.Join(lines[max(len(lines)-4, 0):], " | ")
	}
	if slices.Equal(tr.tree, original) {
		return ""
	}
	lost := slices.DeleteFunc(slices.Clone(original), func(node string) bool { return slices.Contains(tr.tree, node) })
	return fmt.Sprintf("%d of %d nodes, without %q", len(tr.tree), len(original), lost[:min(len(lost), 2)])
}
