package classpath

import (
	"archive/zip"
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

type files = map[string]string

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func jarOf(t testing.TB, method uint16, entries files) string {
	var jar bytes.Buffer
	archive := zip.NewWriter(&jar)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: method})
		check(t, err)
		_, err = w.Write([]byte(entries[name]))
		check(t, err)
	}
	check(t, archive.Close())
	return jar.String()
}

func editions(t testing.TB, p *Path, name string) string {
	var all []string
	for _, entry := range p.Find(name) {
		content, err := entry.Read()
		check(t, err)
		all = append(all, string(content))
	}
	return strings.Join(all, " ")
}

func TestEachLayout(t *testing.T) {
	library := jarOf(t, zip.Deflate, files{"a/B.class": "library"})
	versions := files{"a/B.class": "8", "META-INF/versions/11/a/B.class": "11", "META-INF/versions/21/a/B.class": "21"}
	multi := maps.Clone(versions)
	multi["META-INF/MANIFEST.MF"] = "Manifest-Version: 1.0\r\nMulti-Release: true\r\n\r\n"
	war := jarOf(t, zip.Deflate, files{"WEB-INF/classes/a/B.class": "own", "WEB-INF/lib/l.jar": library})
	boot := jarOf(t, zip.Store, files{"BOOT-INF/classes/a/B.class": "own", "BOOT-INF/lib/l.jar": library})
	dir := t.TempDir()
	for name, content := range (files{
		"classes/a/B.class": "folder", "lib/l x.jar": library, "app.war": war, "boot.jar": boot,
		"executable.jar": "#!/bin/sh\nexec java -jar \"$0\"\n" + boot,
		"app.ear":        jarOf(t, zip.Deflate, files{"app.war": war}),
		"multi.jar":      jarOf(t, zip.Deflate, multi), "single.jar": jarOf(t, zip.Deflate, versions),
		"launcher.jar": jarOf(t, zip.Deflate, files{
			"META-INF/MANIFEST.MF": "Class-Path: launcher.jar gone.jar lib/l%2\n 0x.jar\n",
		}),
		"unpacked/WEB-INF/classes/a/B.class": "own", "unpacked/WEB-INF/lib/l.jar": library,
	}) {
		path := filepath.Join(dir, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		check(t, os.WriteFile(path, []byte(content), 0o600))
	}
	for entry, want := range (files{
		"classes": "folder", "lib/*": "library", "lib": "library", "launcher.jar": "library", "multi.jar": "11 8",
		"single.jar": "8", "app.war": "own library", "boot.jar": "own library", "executable.jar": "own library",
		"app.ear": "own library", "unpacked": "own library",
	}) {
		p := Open([]string{filepath.Join(dir, entry)}, 17)
		if got := editions(t, p, "a/B"); got != want || p.Skipped != nil || p.Find("../classes/a/B") != nil {
			t.Errorf("%s: got %q, want %q; skipped %v", entry, got, want, p.Skipped)
		}
		p.Close()
	}
	for _, entry := range []string{"gone.jar", "classes/*", "classes/a/B.class"} {
		p := Open([]string{filepath.Join(dir, entry)}, 17)
		if len(p.Skipped) != 1 || !strings.Contains(p.Skipped[0].Error(), filepath.FromSlash(entry)) {
			t.Errorf("%s: skipped %v", entry, p.Skipped)
		}
		p.Close()
	}
}

func FuzzArchive(f *testing.F) {
	inner := jarOf(f, zip.Store, files{"a/B.class": "x", "META-INF/MANIFEST.MF": "Multi-Release: true\nClass-Path: a"})
	f.Add([]byte(jarOf(f, zip.Store, files{"lib/l.jar": inner, "META-INF/versions/9/a/B.class": "y"})))
	f.Fuzz(func(_ *testing.T, content []byte) {
		p := &Path{release: 17}
		_, _ = p.addArchive("fuzz.jar", bytes.NewReader(content), int64(len(content)), 0)
		for _, entry := range p.Find("a/B") {
			_, _ = entry.Read()
		}
	})
}
