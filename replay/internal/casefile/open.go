package casefile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/hserr"
	"github.com/replay/replay/replay/internal/java"
)

// plainName stands in for a name of a replay file that a case cannot hold.
const plainName = "replay.log"

// Open returns the case that a path stands for: a case folder, one of its files, or a bare replay file.
func Open(path string) (*Case, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return Read(path)
	}
	dir, name := filepath.Dir(path), filepath.Base(path)
	c, err := Read(dir)
	if err == nil && (name == ManifestFile || name == ArgsFile || name == LinkedFile || name == c.Main) {
		return c, nil
	}
	bare, bareErr := readBare(path)
	switch {
	case bareErr != nil:
		return nil, bareErr
	case errors.Is(err, errNotCase):
		c = &Case{Manifest: Manifest{Crash: crashBeside(path, bare.Replay.Compile())}}
	case err != nil:
		return nil, err
	case isReplayName(name): // another compilation of the same VM; any other name is an edited copy of the main file
		c.Crash, c.Handles = nil, nil
		c.Linked, c.Approximate = false, false
	}
	c.Main = name
	if !isFileName(name) {
		c.Main = plainName
	}
	return c.WithMain(bare), nil
}

func readBare(path string) (*Compilation, error) {
	input, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = input.Close() }()
	var raw bytes.Buffer
	document, err := replay.Read(io.TeeReader(input, &raw))
	if err != nil {
		return nil, fmt.Errorf("%s: %w\nTo replay a core, first make a case of it with `replay extract`", path, err)
	}
	text, err := decode(raw.Bytes())
	if err != nil {
		return nil, err
	}
	return fromDocument(document, text)
}

func isFileName(name string) bool { return isWord(name, ".-+") }

// crashBeside returns the crash of the hs_err file that a JVM wrote with a replay file, or nil.
func crashBeside(path string, compile *replay.Compile) *Crash {
	dir, name := filepath.Split(path)
	if report, ok := strings.CutPrefix(name, "replay_pid"); ok {
		return crashIn(filepath.Join(dir, "hs_err_pid"+report), compile)
	}
	return crashIn(filepath.Join(dir, "hs_err.log"), compile)
}

func crashIn(report string, compile *replay.Compile) *Crash {
	crash, err := hserr.ReadFile(report)
	if err != nil || compile == nil {
		return nil
	}
	if crash.Task != nil && !strings.HasSuffix(crash.Task.Method, "::"+java.Decode(compile.Method.Name)) {
		return nil
	}
	return CrashOf(crash)
}
