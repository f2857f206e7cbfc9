package casefile

import (
	"archive/zip"
	"bytes"
	"maps"
	"slices"
	"testing"
)

func TestJarKeepsOnlyClasses(t *testing.T) {
	var jar bytes.Buffer
	archive := zip.NewWriter(&jar)
	for _, name := range []string{"META-INF/MANIFEST.MF", "META-INF/versions/21/a/B.class", "META-INF/services/x",
		"a/B.class", "notes.txt"} {
		_, err := archive.Create(name)
		check(t, err)
	}
	check(t, archive.Close())
	classes, err := readJar(ClassesFile, jar.Bytes())
	check(t, err)
	equal(t, []string{"a/B"}, slices.Collect(maps.Keys(classes)))
}
