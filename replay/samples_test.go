package replay

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/replay/replay/fixtures"
	"github.com/replay/replay/replay/mdo"
)

// sampleRows returns the facts that the index of the public samples gives for each replay file.
func sampleRows(t *testing.T, dir string) (rows []map[string]string) {
	var columns []string
	for line := range strings.Lines(fileText(t, filepath.Join(dir, "index.tsv"))) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		if columns == nil {
			columns = fields
		} else if strings.HasPrefix(line, "replays/") {
			row := map[string]string{}
			for i, field := range fields {
				row[columns[i]] = field
			}
			rows = append(rows, row)
		}
	}
	if rows == nil {
		t.Fatal("the index lists no replay file")
	}
	return rows
}

func TestPublicSamples(t *testing.T) {
	dir := fixtures.Samples(t)
	for _, row := range sampleRows(t, dir) {
		t.Run(filepath.Base(row["file"]), func(t *testing.T) {
			text := strings.ReplaceAll(fileText(t, filepath.Join(dir, row["file"])), "\r", "")
			doc, err := ReadFile(filepath.Join(dir, row["file"]))
			if err != nil {
				t.Fatal(err)
			}
			agreesWithIndex(t, doc, row)

			cutOff := strings.Contains(kindsOf(doc.Check(nil)), CutOff.String())
			if cutOff != strings.Contains(row["file"], "truncated") {
				t.Errorf("cut off: %t", cutOff)
			}
			if !cutOff && string(doc.Bytes()) != text {
				t.Error("parsing and writing changes it")
			}
			repaired := string(doc.Repair(nil))
			if doc.Check(nil) == nil && repaired != text {
				t.Error("repairing a sound file changes it")
			}
			for _, left := range mustRead(t, repaired).Check(nil) {
				if left.Kind != NoCompile {
					t.Errorf("left after repair: %v", left)
				}
			}

			shape := doc.InferLayout().Shape
			if wide := !strings.HasSuffix(
				row["os_arch"],
				"x86",
			); wide != (shape.WordSize == 8) &&
				doc.Counts["ciMethodData"] > 0 {
				t.Errorf("inferred %+v for %s", shape, row["os_arch"])
			}
			for d := range doc.Profiles() {
				for _, err := range mdo.Records(d.Cells, shape) {
					if err != nil {
						t.Errorf("%v: %v", d.Method, err)
					}
				}
			}
		})
	}
}

func agreesWithIndex(t *testing.T, doc *Document, row map[string]string) {
	got := map[string]string{
		"glued_records": strconv.Itoa(doc.Glued),
		"compile_lines": strconv.Itoa(doc.Counts["compile"]),
		"method":        "",
	}
	for _, keyword := range []string{"ciMethod", "ciMethodData", "ciInstanceKlass", "staticfield", "instanceKlass"} {
		got[keyword] = strconv.Itoa(doc.Counts[keyword])
	}
	if c := doc.Compile(); c != nil {
		got["method"] = c.Method.Class.Name + " " + c.Method.Name + " " + c.Method.Signature
		got["entry_bci"], got["level"] = strconv.Itoa(c.EntryBCI), strconv.Itoa(c.Level)
	}
	for column, value := range got {
		if value != row[column] {
			t.Errorf("%s is %q, and the index says %q", column, value, row[column])
		}
	}
	major, _, _ := strings.Cut(strings.TrimPrefix(row["jdk"], "1."), ".")
	if release, _ := strconv.Atoi(major); release < doc.Releases().Oldest || release > doc.Releases().Newest {
		t.Errorf("JDK %d is taken for %v", release, doc.Releases())
	}
}

func BenchmarkCheck(b *testing.B) {
	paths, _ := filepath.Glob(filepath.Join(fixtures.Samples(b), "replays", "*"))
	size := 0
	for _, path := range paths {
		size += len(fileText(b, path))
	}
	b.SetBytes(int64(size))
	for b.Loop() {
		for _, path := range paths {
			doc, err := ReadFile(path)
			if err != nil {
				b.Fatal(err)
			}
			doc.Summarize(nil)
		}
	}
}
