package cli

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/replay/replay/replay/internal/casefile"
	"github.com/replay/replay/replay/internal/engine"
	"github.com/replay/replay/replay/internal/extract"
	"github.com/replay/replay/replay/internal/input"
	"github.com/replay/replay/replay/internal/reduce"
)

const classPathUsage = "the application's `PATH`: jars, folders and lib/*, as for java -cp; also fat jars and wars"

// openPair opens a log or a replay file, and the other of the two: the second path, or the one beside it.
func openPair(cmd *cobra.Command, paths []string) (input.Pair, error) {
	options := input.Options{Accept: input.Log | input.Replay, KeepText: true, Stdin: cmd.InOrStdin()}
	given, err := input.Open(cmd.Context(), paths[0], options)
	if err != nil {
		return input.Pair{}, err
	}
	return input.PairOf(cmd.Context(), given, strings.Join(paths[1:], ""))
}

func isPlainFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// A bareCase is the case of a JVM's own files, made as it is needed.
type bareCase struct {
	pair    input.Pair
	options extract.Options
}

// openCase reads the case at a path, or makes one of the log or the replay file that is there.
func (f *runFlags) openCase(cmd *cobra.Command, path string, user *engine.UserOptions) (*casefile.Case, error) {
	c, err := casefile.Open(path)
	switch {
	case errors.Is(err, casefile.ErrBare):
		return f.openBare(cmd, path, user)
	case err != nil:
		return nil, err
	case f.classPath != "":
		return nil, errors.New("a case has its own classes, so leave out --class-path; " +
			"to put others first, add -- -cp PATH")
	case c.Main == "":
		return nil, negative(engine.ErrNoCompilation)
	}
	return c, nil
}

// openBare takes the classes from --class-path and from the user's options. The JVM then gets the case's alone.
func (f *runFlags) openBare(cmd *cobra.Command, path string, user *engine.UserOptions) (*casefile.Case, error) {
	pair, err := openPair(cmd, []string{path})
	if err != nil {
		return nil, err
	}
	classPath := slices.Concat(filepath.SplitList(f.classPath), user.ClassPath, user.OtherClassPaths())
	f.bare = &bareCase{pair: pair, options: extract.Options{ClassPath: classPath, TrustCode: f.trustCode}}
	user.ClassPath = nil

	whole := f.bare.options
	whole.KeepStrings = true
	result, err := extract.FromFiles(pair, whole)
	if noRoot, ok := errors.AsType[*extract.NoRootError](err); ok {
		warn(cmd, "%v", noRoot)
		return noRoot.Case, nil // for the outcome that any other case has which does not load
	} else if errors.Is(err, extract.ErrNothing) {
		return nil, negative(err)
	} else if err != nil {
		return nil, err
	}
	for _, note := range append(result.Notes, result.Advice) {
		if note != "" {
			warn(cmd, "%s", note)
		}
	}
	result.Case.Options = casefile.Overridden(result.Case.Options, user.Options)
	return result.Case, nil
}

// toReduce returns the form of the case from which a reduction starts, so that its result stands alone and can be
// shown: it takes over those of the user's options that a case may hold, and masks what the crash survives.
func (b *bareCase) toReduce(
	cmd *cobra.Command, runner *engine.Runner, engines []engine.Engine, whole *casefile.Case,
) (*casefile.Case, error) {
	masked, err := extract.FromFiles(b.pair, b.options)
	if err != nil {
		return whole, nil //nolint:nilerr // openBare has told of it
	}
	runner.User.Options = slices.DeleteFunc(slices.Clone(runner.User.Options), func(option string) bool {
		taken := casefile.Allowed(option) && runner.Java.Has(option)
		if taken {
			whole.Options = append(whole.Options, option)
		}
		return taken
	})
	masked.Case.Options = whole.Options
	c, shown, err := reduce.Mask(cmd.Context(), *runner, engines, whole, masked.Case)
	if shown != nil {
		warn(cmd, "The crash does not survive masking, so the case shows %s.", english.WordSeries(shown, "and"))
	}
	return c, err
}
