package casefile

import (
	"archive/zip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// A case may be a zip file, which is what bug trackers take. It is read in place, and never unpacked.

// isZip reports whether a path is a plain file that starts as a zip does.
func isZip(path string) bool {
	const magic = "PK\x03\x04"
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	start := make([]byte, len(magic))
	_, err = file.Read(start)
	return err == nil && string(start) == magic
}

// withFiles calls use with the files of a case, which is a folder or a zip file that holds one at any depth.
func withFiles(dir string, use func(fs.FS) error) error {
	if !isZip(dir) {
		return use(os.DirFS(filepath.Clean(dir)))
	}
	archive, err := zip.OpenReader(dir)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return fmt.Errorf("%s is damaged (%w): copy it again", dir, err)
	}
	defer func() { _ = archive.Close() }()
	var roots []string
	for _, entry := range archive.File {
		name := strings.ReplaceAll(entry.Name, `\`, "/") // as Windows has written them
		if root := path.Dir(name); path.Base(name) == ManifestFile && fs.ValidPath(root) {
			roots = append(roots, root)
		}
	}
	switch {
	case roots == nil:
		return fs.ErrNotExist
	case len(roots) > 1:
		return fmt.Errorf("%s holds %d cases: unpack it, and give one of them", dir, len(roots))
	}
	files, err := fs.Sub(archive, roots[0])
	if err != nil {
		return err
	}
	return use(files)
}
