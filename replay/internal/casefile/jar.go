package casefile

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/replay/replay/replay/internal/zipped"
)

// Classes holds class files by internal name.
type Classes map[string][]byte

const classSuffix = ".class"

// readJar takes the classes of a jar and nothing else. A manifest could add to the class path,
// and META-INF/versions could hide the class that the JVM loads from the one that is vetted.
func readJar(file string, jar []byte) (Classes, error) {
	classes := Classes{}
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

// Jar packs the classes, the same way each time. It is nil if there are none.
func (s Classes) Jar() ([]byte, error) { return s.jarWith(map[string][]byte{}) }

func (s Classes) jarWith(entries map[string][]byte) ([]byte, error) {
	if len(s) == 0 {
		return nil, nil
	}
	for name, class := range s {
		entries[name+classSuffix] = class
	}
	var sorted []zipped.Entry
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		sorted = append(sorted, zipped.Entry{Name: name, Content: entries[name]})
	}
	return zipped.Pack(sorted)
}
