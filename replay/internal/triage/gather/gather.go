// Package gather finds and reads what crashes left behind: cores, hs_err files, replay files and cases.
// It judges each alone, and hands them to package triage.
package gather

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/input"
	"github.com/replay/replay/replay/internal/triage"
)

// Options say how to open cores, and how much to read.
type Options struct {
	Core   core.Options
	Layout *layout.File
	// Profiles adds to each verdict the bytecode and the profiles of its compilation.
	Profiles bool
}

// A reader is what the inputs of one run share.
type reader struct {
	Options
	names   names
	abridge bool // there are too many logs to keep whole
}

// Run reads files, cases and folders of them. An input that cannot be read does not stop the others.
func Run(ctx context.Context, paths []string, opts Options) (*triage.Result, error) {
	const (
		maxWorkers = 8 // a compressed core takes a good deal of memory
		keptWhole  = 64
	)
	sources := list(paths)
	if len(sources) > 1 {
		opts.Core.Progress = nil // one bar cannot show several files
	}
	r := &reader{Options: opts, abridge: len(sources) > keptWhole}
	read := make([][]*triage.Input, len(sources))
	// A goroutine for each source would grow a new stack for each.
	var workers sync.WaitGroup
	var taken atomic.Int64
	for range min(runtime.GOMAXPROCS(0), maxWorkers, len(sources)) {
		workers.Go(func() {
			for i := taken.Add(1) - 1; i < int64(len(sources)) && ctx.Err() == nil; i = taken.Add(1) - 1 {
				read[i] = r.read(ctx, sources[i])
			}
		})
	}
	workers.Wait()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	inputs := slices.Concat(read...)
	if len(inputs) == 0 {
		return nil, fmt.Errorf("no core, hs_err file, replay file or case in %s; "+
			"a JVM writes hs_err_pid*.log to its working folder, or else to /tmp", strings.Join(paths, ", "))
	}
	return triage.Sort(inputs), nil
}

// read judges a source on its own. It returns nothing for a file that only happened to lie in a folder.
func (r *reader) read(ctx context.Context, s source) []*triage.Input {
	inputs := []*triage.Input{{Path: s.path, Err: s.err}}
	switch in := inputs[0]; {
	case s.err != nil:
	case s.isCase:
		in.Kind = triage.Case
		in.Verdict, in.Err = r.readCase(s.path)
	default:
		inputs = r.readFile(ctx, s)
	}
	if _, foreign := errors.AsType[*input.UnusableError](inputs[0].Err); foreign && s.mayBeBystander() {
		return nil
	}
	for _, in := range inputs {
		if in.Err == nil {
			in.Verdict.Files = map[triage.Kind]string{in.Kind: in.Place()}
		}
	}
	return inputs
}
