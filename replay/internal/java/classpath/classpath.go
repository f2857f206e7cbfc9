// Package classpath finds class files in what people have of their application: jars, folders, wildcards,
// multi-release jars, and archives that hold jars, as those of Spring Boot and of web servers do.
package classpath

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

const (
	classSuffix  = ".class"
	maxClassSize = 64 << 20
)

// classFolders are where an application's archive keeps its own classes, and libFolders where it keeps its jars.
func classFolders() []string { return []string{"BOOT-INF/classes/", "WEB-INF/classes/"} }
func libFolders() []string   { return []string{"BOOT-INF/lib", "WEB-INF/lib", "WEB-INF/lib-provided"} }

// A Path is an open class path. Its zero value is empty.
type Path struct {
	// Skipped says why each entry that could not be used was passed over, as a JVM would.
	Skipped []error

	release  int
	sources  []source
	seen     map[string]bool
	files    []*os.File
	inflated int64 // bytes of the nested archives that are held in memory
}

// A source is one folder or archive. It returns its editions of a class, the likeliest first.
type source func(entry string) []Entry

// An Entry is one class file.
type Entry struct {
	Origin string // the folder or the archive, with "!" before each nested one
	open   func() (io.ReadCloser, error)
}

// Read returns the class file.
func (e Entry) Read() ([]byte, error) {
	file, err := e.open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(file, maxClassSize+1))
	if len(content) > maxClassSize {
		return nil, fmt.Errorf("it is larger than the limit of %s", humanize.IBytes(maxClassSize))
	}
	return content, err
}

// Open opens the entries of a class path for a JDK of a feature release.
func Open(entries []string, release int) *Path {
	p := &Path{release: release, seen: map[string]bool{}}
	for _, entry := range entries {
		expanded := Expand(entry)
		if len(expanded) == 0 {
			p.Skipped = append(p.Skipped, fmt.Errorf("%s matches no jar", entry))
		}
		for _, path := range expanded {
			if err := p.add(path); err != nil {
				p.Skipped = append(p.Skipped, err)
			}
		}
	}
	return p
}

// Expand replaces "lib/*" by the jars in lib, as the java launcher does. Any other entry stays as it is.
func Expand(entry string) []string {
	if filepath.Base(entry) != "*" {
		return []string{entry}
	}
	return jarsIn(filepath.Dir(entry))
}

func jarsIn(dir string) (jars []string) {
	files, _ := os.ReadDir(dir) // a JVM ignores a missing folder too
	for _, file := range files {
		if strings.EqualFold(filepath.Ext(file.Name()), ".jar") {
			jars = append(jars, filepath.Join(dir, file.Name()))
		}
	}
	return jars
}

// Close closes the archives.
func (p *Path) Close() {
	for _, file := range p.files {
		_ = file.Close() // only read
	}
}

// Find returns each class file that the path has for a name, in the order in which a JVM would search. The name is
// an internal one, in standard UTF-8.
func (p *Path) Find(name string) (entries []Entry) {
	if !fs.ValidPath(name) {
		return nil
	}
	for _, find := range p.sources {
		entries = append(entries, find(name+classSuffix)...)
	}
	return entries
}

func (p *Path) add(path string) error {
	path = filepath.Clean(path)
	if p.seen[path] {
		return nil
	}
	p.seen[path] = true
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s does not exist", path)
	case err != nil:
		return err
	case info.IsDir():
		p.addFolder(path)
		return nil
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is neither a jar nor a folder", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	p.files = append(p.files, file)
	manifest, err := p.addArchive(path, file, info.Size(), 0)
	for _, other := range manifest.classPath {
		// Many a jar names others that are not there.
		if !filepath.IsAbs(other) {
			other = filepath.Join(filepath.Dir(path), other)
		}
		_ = p.add(other)
	}
	return err
}

// addFolder takes a folder of classes or of jars, or an application's archive that has been unpacked.
func (p *Path) addFolder(dir string) {
	for _, root := range slices.Concat([]string{""}, classFolders()) {
		root = filepath.Join(dir, root)
		if _, err := os.Stat(root); err != nil {
			continue
		}
		p.sources = append(p.sources, func(entry string) []Entry {
			path := filepath.Join(root, filepath.FromSlash(entry))
			if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
				return nil
			}
			return []Entry{{Origin: root, open: func() (io.ReadCloser, error) { return os.Open(path) }}}
		})
	}
	for _, lib := range append(libFolders(), "") {
		for _, jar := range jarsIn(filepath.Join(dir, lib)) {
			if err := p.add(jar); err != nil {
				p.Skipped = append(p.Skipped, err)
			}
		}
	}
}
