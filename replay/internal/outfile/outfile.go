// Package outfile writes the files that commands produce: privately, never
// half-written under their final name, and never over other content unasked.
package outfile

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// ErrExists is wrapped by the error for a file that exists with other content.
var ErrExists = errors.New("exists with other content; use --force to replace it, or -o to write elsewhere")

// File is an output in progress. It has a temporary name until [File.Commit].
type File struct {
	*os.File
	path  string
	force bool
}

// Create starts the file at path. Defer [File.Discard].
func Create(path string, force bool) (*File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file; choose another name with -o", path)
	}
	temp, err := os.CreateTemp(filepath.Dir(path), ".replay-*.tmp")
	if err != nil {
		return nil, failed(path, err)
	}
	return &File{temp, path, force}, nil
}

// Check returns the error that Commit would give for content already at the
// final name, so that several files can be checked before any is committed.
func (f *File) Check() error {
	if f.force {
		return nil
	}
	old, err := digest(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	fresh, err := digest(f.Name())
	if err == nil && !bytes.Equal(old, fresh) {
		return fmt.Errorf("%s %w", f.path, ErrExists)
	}
	return err
}

// CommitOnlyCopy is [File.Commit] for content that cannot be made again, such as a core from a pipe.
// It waits for the disk first, so that a power cut cannot leave the name without the content.
func (f *File) CommitOnlyCopy() error {
	if err := f.Sync(); err != nil {
		return failed(f.path, err)
	}
	return f.Commit()
}

// Commit gives the file its final name.
func (f *File) Commit() error {
	if err := f.Close(); err != nil {
		return failed(f.path, err)
	}
	if err := f.Check(); err != nil {
		return err
	}
	if err := os.Rename(f.Name(), f.path); err != nil {
		return failed(f.path, err)
	}
	return nil
}

// Discard removes the file unless it was committed.
func (f *File) Discard() {
	_ = f.Close()
	_ = os.Remove(f.Name())
}

// Write writes a whole file.
func Write(path string, content []byte, force bool) error {
	f, err := Create(path, force)
	if err != nil {
		return err
	}
	defer f.Discard()
	if _, err := f.Write(content); err != nil {
		return failed(path, err)
	}
	return f.Commit()
}

// RefuseInput returns an error if output is the same file as input, which not even --force may replace.
func RefuseInput(output, input string) error {
	out, errOut := os.Stat(output)
	in, errIn := os.Stat(input)
	if input == "-" {
		in, errIn = os.Stdin.Stat() // the shell may have opened a file as standard input
	}
	if errOut == nil && errIn == nil && os.SameFile(out, in) {
		return fmt.Errorf("%s is the input, which is never changed; choose another name with -o", output)
	}
	return nil
}

// failed names the file that the user asked for, not the temporary one.
func failed(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot write %s: %w; check the folder and its free space, or write elsewhere with -o", path, err)
}

func digest(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	hash := sha256.New()
	_, err = io.Copy(hash, f)
	return hash.Sum(nil), err
}
