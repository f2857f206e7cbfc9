package repro

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/replay/replay/replay/internal/hserr"
)

// A trial is one vetted input for a JVM.
type trial struct {
	replay  []byte
	classes classSet
	handles classSet // copies of some of them
	options []string // the case's
	user    userOptions
}

func (t trial) allClasses() classSet {
	all := classSet{}
	maps.Copy(all, t.classes)
	maps.Copy(all, t.handles)
	return all
}

const (
	trialReplay = "replay.log"
	trialReport = "hs_err.log"
)

// try replays in a folder of its own, since a JVM reads more files from its
// working folder than it is told to, and writes some.
func (j *Java) try(ctx context.Context, t trial, timeout time.Duration, echo func(string)) (*attempt, error) {
	dir, err := os.MkdirTemp("", "replay-run-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	tolerant := slices.Contains(t.options, ignoreErrors)
	text, linked := activate(t.replay)
	if linked {
		t.options = append([]string{ignoreErrors}, t.options...)
	}
	text, rehearsal := rehearse(text)
	classes := t.allClasses()
	if delete(classes, rehearsalClass); rehearsal != nil { // never the case's own
		classes[rehearsalClass] = rehearsal
	}
	jar, err := classes.jar()
	if err != nil {
		return nil, err
	}
	if err := errors.Join(
		os.WriteFile(filepath.Join(dir, trialReplay), text, 0o600),
		os.WriteFile(filepath.Join(dir, ClassesFile), jar, 0o600),
	); err != nil {
		return nil, err
	}

	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	output := &transcript{echo: echo}
	cmd := j.command(limited, j.arguments(t)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, output, output
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	forbidCore(cmd.Process.Pid)
	err = cmd.Wait()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited && limited.Err() == nil {
		return nil, fmt.Errorf("%s: %w", j.Path, err)
	}

	a := readOutput(string(output.text), text, tolerant)
	a.state, a.timedOut = cmd.ProcessState, err != nil && limited.Err() != nil
	if a.crash, err = hserr.ReadFile(filepath.Join(dir, trialReport)); err != nil {
		a.crash, _ = hserr.Parse(bytes.NewReader(output.text)) // nil unless the JVM crashed
	}
	return a, nil
}

// arguments lists the vetted options one by one: the JVM never reads a stranger's jvm.args.
func (j *Java) arguments(t trial) []string {
	own := []string{
		"-XX:ErrorFile=" + trialReport, "-XX:-CreateCoredumpOnCrash", "-XX:-UsePerfData", "-XX:+DisableAttachMechanism",
		"-XX:+PrintCompilation",
	}
	if j.Major >= 11 {
		own = append(own, "-Xlog:os+cpu")
	}
	return slices.Concat(
		(&Case{Manifest: Manifest{Main: trialReplay}}).startOptions(),
		slices.DeleteFunc(own, func(option string) bool { return !j.has(option) }),
		[]string{"-cp", joinPaths(append(slices.Clone(t.user.classPath), ClassesFile))},
		t.options, t.user.options)
}

// A transcript keeps the start and the end of a JVM's output, however much it prints.
type transcript struct {
	text    []byte
	echo    func(line string)
	pending []byte // the start of a line that echo has not had yet
}

func (t *transcript) Write(p []byte) (int, error) {
	const part = 4 << 20
	if t.text = append(t.text, p...); len(t.text) > 3*part {
		t.text = slices.Delete(t.text, part, len(t.text)-part)
	}
	if t.echo == nil {
		return len(p), nil
	}
	for line := range bytes.Lines(p) {
		if t.pending = append(t.pending, line...); line[len(line)-1] == '\n' || len(t.pending) > part {
			if line := strings.TrimRight(string(t.pending), "\r\n"); !isRoutine(line) {
				t.echo(line)
			}
			t.pending = t.pending[:0]
		}
	}
	return len(p), nil
}

// isRoutine tells what a JVM prints in any replay: of constant pools, of links, and because we ask.
func isRoutine(line string) bool {
	return slices.ContainsFunc([]string{
		"Resolving klass ", "Warning: entry was unresolved", ": expected hidden class", "[os,cpu]", " (native)",
	}, func(part string) bool { return strings.Contains(line, part) })
}
