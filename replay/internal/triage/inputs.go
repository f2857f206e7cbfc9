package triage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/casefile"
)

// Options say how to open cores, and how much to read.
type Options struct {
	Core   core.Options
	Layout *layout.File
	// Profiles adds to each verdict the bytecode and the profiles of its compilation.
	Profiles bool
}

// An Input is one file or case. Inputs that tell of the same death share a Verdict.
type Input struct {
	Path    string
	Kind    Kind
	Verdict *Verdict // nil if it could not be read
	Err     error

	found    bool            // in a folder, not named by the user
	mentions map[string]bool // the methods of a replay file that has no compile line
}

// A Result is the verdict on a set of inputs.
type Result struct {
	Inputs []*Input // in the order given; those in a folder by name
	Groups []*Group
}

// Run reads files, cases and folders of them. An input that cannot be read does not stop the others.
func Run(ctx context.Context, paths []string, opts Options) (*Result, error) {
	inputs := list(paths)
	if len(inputs) > 1 {
		opts.Core.Progress = nil // one bar cannot show several files
	}
	const maxWorkers = 8 // a compressed core takes a good deal of memory
	var workers errgroup.Group
	workers.SetLimit(min(runtime.GOMAXPROCS(0), maxWorkers))
	examples := examples{first: map[string]example{}}
	shared := &reader{Options: opts}
	for i, in := range inputs {
		workers.Go(func() error {
			if in.Err == nil && ctx.Err() == nil {
				in.read(ctx, shared)
				examples.keepStacksOfFirst(i, in)
			}
			return ctx.Err()
		})
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	result := &Result{Inputs: slices.DeleteFunc(inputs, (*Input).isBystander)}
	if len(result.Inputs) == 0 {
		return nil, fmt.Errorf("no core, hs_err file, replay file or case in %s; a JVM writes hs_err_pid*.log to its working folder, or else to /tmp",
			strings.Join(paths, ", "))
	}
	join(result.Inputs)
	result.Groups = group(result.Inputs)
	return result, nil
}

// list expands folders, but for cases, and drops repeats.
func list(paths []string) (inputs []*Input) {
	seen := map[string]bool{}
	add := func(in *Input) {
		if name := filepath.Clean(in.Path); !seen[name] {
			seen[name], inputs = true, append(inputs, in)
		}
	}
	for _, root := range paths {
		if info, err := os.Stat(root); err != nil || !info.IsDir() {
			add(&Input{Path: root})
			continue
		}
		// The walk reports each error to this function, which returns none.
		_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
			path := filepath.Join(root, name)
			switch {
			case err != nil:
				inputs = append(inputs, &Input{Path: path, Err: fmt.Errorf("%s: %w", root, err)})
			case entry.IsDir() && isFile(filepath.Join(path, casefile.ManifestFile)):
				add(&Input{Path: path, Kind: Case})
				return fs.SkipDir
			case entry.Type().IsRegular() || isFile(path): // links to files, but no pipes, which could block
				add(&Input{Path: path, found: true})
			}
			return nil
		})
	}
	return inputs
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// isBystander tells the other files of a folder from those whose names promise a crash.
func (in *Input) isBystander() bool {
	if _, foreign := errors.AsType[unrecognized](in.Err); !in.found || !foreign {
		return false
	}
	name := filepath.Base(in.Path)
	return !strings.HasPrefix(name, "hs_err") && !strings.HasPrefix(name, "replay_pid") &&
		strings.TrimRight(name, ".0123456789") != "core"
}

// examples bounds memory: of the logs with one signature, only the first is shown, so only it keeps its stacks.
type examples struct {
	mu    sync.Mutex
	first map[string]example
}

type example struct {
	index   int
	verdict *Verdict
}

func (e *examples) keepStacksOfFirst(index int, in *Input) {
	if in.Kind != Log || in.Err != nil {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	loser := example{index, in.Verdict}
	if first, ok := e.first[in.Verdict.Signature]; !ok || index < first.index {
		e.first[in.Verdict.Signature], loser = loser, first
	}
	if loser.verdict != nil {
		loser.verdict.Crash.NativeStack, loser.verdict.Crash.JavaStack = nil, nil
	}
}
