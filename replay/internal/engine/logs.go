package engine

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/engine/inlining"
)

const (
	logOption = "-XX:LogFile="
	logFile   = "compilation.log"
)

// logs are the files that -XX:+LogCompilation made. Each compiler thread writes a part of its own, outside
// the JVM's folder. The JVM gathers those into the whole as it exits or crashes, but not if it is killed.
type logs struct {
	whole, parts []string
}

// logsOf finds the logs of a JVM that has ended.
func logsOf(cmd *exec.Cmd, began time.Time) logs {
	l := logs{whole: written(cmd, logOption, fmt.Sprint("pid", cmd.Process.Pid), began)}
	for _, temp := range slices.Compact([]string{"/tmp", os.TempDir(), cmd.Dir}) { // on Linux, HotSpot ignores TMPDIR
		l.parts = append(l.parts, filesIn(temp, fmt.Sprintf("hs_c*_pid%d.log", cmd.Process.Pid))...)
	}
	return l
}

// written finds the file that a JVM wrote for an option. The user may have named another than ours, which may
// be left from an earlier run, and whose name may hold %p for the process and %t for the time.
func written(cmd *exec.Cmd, option, process string, began time.Time) []string {
	var path string
	for _, arg := range cmd.Args {
		if value, ok := strings.CutPrefix(arg, option); ok {
			path = value
		}
	}
	if !filepath.IsAbs(path) {
		return filesIn(cmd.Dir, path)
	}
	const clockTick = 20 * time.Millisecond // a file's times are coarse
	name := strings.NewReplacer("%p", process, "%t", "*").Replace(filepath.Base(path))
	return slices.DeleteFunc(filesIn(filepath.Dir(path), name), func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || !info.Mode().IsRegular() || info.ModTime().Before(began.Add(-clockTick))
	})
}

func filesIn(dir, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(dir), pattern) // a bad pattern finds no file
	for i, name := range names {
		names[i] = filepath.Join(dir, name)
	}
	return names
}

func (l logs) removeParts() {
	for _, path := range l.parts {
		_ = os.Remove(path)
	}
}

// read returns what the logs have of a compilation, which may be nothing.
func (l logs) read(compile *replay.Compile) (inlining.Compilation, error) {
	if compile == nil {
		return inlining.Compilation{}, nil
	}
	for _, path := range slices.Concat(l.parts, l.whole) {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		file, err := os.Open(path)
		if err != nil {
			continue // another user's, from an earlier process with the same id
		}
		found, err := inlining.ReadLog(file, compile)
		if err := errors.Join(err, file.Close()); err != nil {
			return inlining.Compilation{}, fmt.Errorf("cannot read the JVM's log %s: %w", path, err)
		}
		if found != nil {
			return *found, nil
		}
	}
	return inlining.Compilation{}, nil
}
