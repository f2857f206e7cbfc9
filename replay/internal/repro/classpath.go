package repro

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/replay/replay/replay/internal/java/classfile"
)

// A classSet holds class files by internal name.
type classSet map[string][]byte

const classSuffix = ".class"

// readJar takes the classes of a jar and nothing else. A manifest could add to the class path,
// and META-INF/versions could hide the class that the JVM loads from the one that is vetted.
func readJar(file string, jar []byte) (classSet, error) {
	classes := classSet{}
	if jar == nil {
		return classes, nil
	}
	archive, err := zip.NewReader(bytes.NewReader(jar), int64(len(jar)))
	if err != nil {
		return nil, fmt.Errorf("%s is damaged (%w): extract the case again", file, err)
	}
	room := uint64(maxFileSize)
	for _, entry := range archive.File {
		name, isClass := strings.CutSuffix(entry.Name, classSuffix)
		if !isClass || strings.HasPrefix(strings.ToUpper(name), "META-INF/") {
			continue
		}
		if entry.UncompressedSize64 > room {
			return nil, fmt.Errorf("%s unpacks to more than the limit of %s", file, humanize.IBytes(maxFileSize))
		}
		room -= entry.UncompressedSize64
		content, err := entry.Open()
		if err == nil {
			classes[name], err = io.ReadAll(content)
		}
		if err != nil {
			return nil, fmt.Errorf("%s is damaged at %q (%w): extract the case again", file, entry.Name, err)
		}
	}
	return classes, nil
}

// Jar packs class files, given by internal name, the same way each time. It is nil if there are none.
func Jar(classes map[string][]byte) ([]byte, error) { return classSet(classes).jar() }

func (s classSet) jar() ([]byte, error) { return s.jarWith(map[string][]byte{}) }

func (s classSet) jarWith(entries map[string][]byte) ([]byte, error) {
	if len(s) == 0 {
		return nil, nil
	}
	for name, class := range s {
		entries[name+classSuffix] = class
	}
	var jar bytes.Buffer
	archive := zip.NewWriter(&jar)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		// Raw, because Java's stream reader refuses a stored entry whose size comes after it.
		const version, utf8Names = 20, 1 << 11
		size := uint64(len(entries[name]))
		entry, err := archive.CreateRaw(&zip.FileHeader{
			Name: name, ReaderVersion: version, Flags: utf8Names,
			CRC32: crc32.ChecksumIEEE(entries[name]), CompressedSize64: size, UncompressedSize64: size,
		})
		if err == nil {
			_, err = entry.Write(entries[name])
		}
		if err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return jar.Bytes(), err
}

// A classPath finds class files as the replaying JVM will: on the user's path, then in the case.
type classPath struct {
	entries []string
	own     classSet
	partial bool // the JVM has other sources of classes too, such as a module path
}

// finder returns a [Vetter]'s Find, and a function to call when done with it.
func (p classPath) finder() (find func(string) (Code, error), done func()) {
	var sources []fs.FS
	var jars []io.Closer
	for _, entry := range p.entries {
		if jar, err := zip.OpenReader(entry); err == nil {
			sources, jars = append(sources, jar), append(jars, jar)
		} else {
			sources = append(sources, os.DirFS(entry))
		}
	}
	parsed := map[string]Code{}
	find = func(name string) (Code, error) {
		if code, ok := parsed[name]; ok {
			return code, nil
		}
		content, err := p.read(sources, name)
		if content == nil {
			return nil, err
		}
		class, err := classfile.Parse(content)
		if err != nil {
			return nil, err
		}
		parsed[name], err = codeOf(class)
		return parsed[name], err
	}
	return find, func() {
		for _, jar := range jars {
			_ = jar.Close() // only read
		}
	}
}

// read returns nil and no error for a class that only the JDK can supply.
func (p classPath) read(sources []fs.FS, name string) ([]byte, error) {
	for _, source := range sources {
		versions, _ := fs.ReadDir(source, "META-INF/versions")
		for _, version := range versions {
			if _, err := fs.Stat(source, "META-INF/versions/"+version.Name()+"/"+name+classSuffix); err == nil {
				return nil, errors.New("its jar has a version for each JDK")
			}
		}
		if content, err := fs.ReadFile(source, name+classSuffix); err == nil {
			return content, nil
		}
	}
	if content, ok := p.own[name]; ok {
		return content, nil
	}
	isJDK := slices.ContainsFunc([]string{"java/", "jdk/", "sun/", "com/sun/tools/"}, func(prefix string) bool {
		return strings.HasPrefix(name, prefix)
	})
	if !isJDK && (p.partial || len(sources) > 0) { // a manifest may lead the JVM to it
		return nil, errors.New("its class is not on the class path")
	}
	return nil, nil
}

// expandWildcards replaces "lib/*" by the jars in lib, as the java launcher does.
func expandWildcards(entries []string) (expanded []string) {
	for _, entry := range entries {
		if filepath.Base(entry) != "*" {
			expanded = append(expanded, entry)
			continue
		}
		files, _ := os.ReadDir(filepath.Dir(entry)) // the JVM ignores a missing folder too
		for _, file := range files {
			if strings.EqualFold(filepath.Ext(file.Name()), ".jar") {
				expanded = append(expanded, filepath.Join(filepath.Dir(entry), file.Name()))
			}
		}
	}
	return expanded
}

// classCode is the [Code] of a class file.
type classCode struct {
	class      *classfile.Class
	bootstraps []classfile.Bootstrap
}

// codeOf returns the [Code] of a class file.
func codeOf(class *classfile.Class) (Code, error) {
	bootstraps, err := class.Bootstraps()
	if err != nil {
		return nil, err
	}
	return classCode{class, bootstraps}, nil
}

func (c classCode) Pool() classfile.Pool              { return c.class.Pool }
func (c classCode) Bootstraps() []classfile.Bootstrap { return c.bootstraps }

func (c classCode) CallAt(name, descriptor string, bci int) classfile.Index {
	method := c.class.Method(name, descriptor)
	if method == nil {
		return 0
	}
	code, err := c.class.Code(method)
	if err != nil || code == nil {
		return 0
	}
	for in, err := range classfile.Instructions(code.Bytecode, nil) {
		if err == nil && in.BCI == bci {
			return in.PoolIndex()
		}
	}
	return 0
}
