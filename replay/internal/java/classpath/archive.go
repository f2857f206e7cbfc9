package classpath

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

const (
	maxNesting  = 3 // a jar in a war in an ear, in the zip that it was sent in
	maxInflated = 2 << 30
)

// An edition is a class file of an archive, for the JDKs from some release on.
type edition struct {
	file  *zip.File
	since int
}

// addArchive adds the classes of an archive, and then those of the archives in it.
func (p *Path) addArchive(name string, content io.ReaderAt, size int64, depth int) (manifest, error) {
	archive, err := zip.NewReader(content, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // nothing is unpacked
		return manifest{}, fmt.Errorf("%s is no jar, or is damaged (%w)", name, err)
	}
	editions := make(map[string][]edition, len(archive.File))
	var m manifest
	var nested []*zip.File
	for _, file := range archive.File {
		switch extension := strings.ToLower(path.Ext(file.Name)); {
		case extension == classSuffix:
			if entry, since := splitEntry(file.Name); since <= p.release {
				editions[entry] = append(editions[entry], edition{file, since})
			}
		case slices.Contains([]string{".jar", ".war", ".ear"}, extension) && depth < maxNesting:
			nested = append(nested, file)
		case strings.EqualFold(file.Name, "META-INF/MANIFEST.MF"):
			text, _ := Entry{open: file.Open}.Read() // without it the classes are still of use
			m = parseManifest(string(text))
		}
	}
	p.sources = append(p.sources, func(entry string) (entries []Entry) {
		found := editions[entry]
		slices.SortStableFunc(found, func(a, b edition) int { return b.since - a.since })
		for _, e := range found {
			if e.since == 0 || m.multiRelease {
				entries = append(entries, Entry{Origin: name, open: e.file.Open})
			}
		}
		return entries
	})
	for _, file := range nested {
		if err := p.addNested(name+"!"+file.Name, content, file, depth+1); err != nil {
			p.Skipped = append(p.Skipped, err)
		}
	}
	return m, nil
}

// splitEntry returns the name under which an entry is looked up, and the release that it is for, or 0 for all.
func splitEntry(name string) (entry string, since int) {
	for _, folder := range classFolders() {
		name = strings.TrimPrefix(name, folder)
	}
	if versioned, ok := strings.CutPrefix(name, "META-INF/versions/"); ok {
		number, rest, _ := strings.Cut(versioned, "/")
		if release, err := strconv.Atoi(number); err == nil {
			return rest, release
		}
	}
	return name, 0
}

// addNested reads an archive in place if it is stored, and from memory if it is compressed.
func (p *Path) addNested(name string, outer io.ReaderAt, file *zip.File, depth int) error {
	size := int64(min(file.UncompressedSize64, maxInflated+1))
	if p.inflated += size; p.inflated > maxInflated {
		p.inflated -= size
		return fmt.Errorf("%s is past the limit of %s for nested jars: unpack the outer one",
			name, humanize.IBytes(maxInflated))
	}
	if offset, err := file.DataOffset(); err == nil && file.Method == zip.Store {
		_, err = p.addArchive(name, io.NewSectionReader(outer, offset, size), size, depth)
		return err
	}
	reader, err := file.Open()
	var content []byte
	if err == nil {
		content, err = io.ReadAll(reader) // which fails beyond the stated size
	}
	if err != nil {
		return fmt.Errorf("%s is damaged (%w)", name, err)
	}
	_, err = p.addArchive(name, bytes.NewReader(content), int64(len(content)), depth)
	return err
}

// manifest is what a jar's manifest says about finding classes.
type manifest struct {
	multiRelease bool
	classPath    []string
}

func parseManifest(text string) (m manifest) {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	main, _, _ := strings.Cut(strings.ReplaceAll(text, "\n ", ""), "\n\n") // a blank starts a continued line
	for line := range strings.Lines(main) {
		switch name, value, _ := strings.Cut(line, ":"); strings.ToLower(name) {
		case "multi-release":
			m.multiRelease = strings.EqualFold(strings.TrimSpace(value), "true")
		case "class-path":
			for word := range strings.FieldsSeq(value) {
				if u, err := url.Parse(word); err == nil && (u.Scheme == "" || u.Scheme == "file") && u.Host == "" {
					m.classPath = append(m.classPath, u.Path)
				}
			}
		}
	}
	return m
}
