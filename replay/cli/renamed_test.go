package cli

import (
	"bytes"
	"debug/elf"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/replay/replay/core"
	"github.com/replay/replay/fixtures"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/hotspot"
)

var everyCore = flag.Bool("every-core", false, "try again in each core the names that an earlier one has settled")

// A tableRow is a field or a flag, as a core's own tables list it.
type tableRow struct {
	owner, name string
	slot        int // where in the file the pointer to the name is
}

// A renamer runs one command on a core in which some rows have other names.
type renamer struct {
	t       *testing.T
	command []string
	file    []byte
	image   *core.Image
	dir     string
	want    string
	named   map[string]bool // the rows whose loss a message has named
}

// A JDK may rename anything. Whatever we read by name must then make no difference, or be named.
func TestARenamedFieldOrFlagIsNeverPassedOver(t *testing.T) {
	cores := []string{"jdk25", "compiled-jdk25", "compiled-jdk17", "jdk8", "zgc", "zgc-generational", "memory"}
	if *everyCore {
		cores = fixtures.CoreNames(t)
	}
	for _, command := range [][]string{{"extract", "-o", "CASE"}, {"triage"}, {"profile"}} {
		t.Run(command[0], func(t *testing.T) {
			t.Parallel()
			named := map[string]bool{}
			for _, name := range cores {
				r := renamer{t: t, command: command, dir: filepath.Join(t.TempDir(), name), named: named}
				rows := r.open(fixtures.CoreNamed(t, name))
				r.want = r.output(nil)
				settled := func(row tableRow) bool { return named[row.String()] && !*everyCore }
				r.try(slices.DeleteFunc(rows, settled))
			}
			if len(named) < 50 {
				t.Errorf("only %d names made a difference", len(named))
			}
		})
	}
}

func (row tableRow) String() string { return row.owner + "::" + row.name }

// try renames many rows at once, since most are never read, and narrows down to those that are.
func (r *renamer) try(rows []tableRow) {
	got := r.output(rows)
	if got == r.want {
		return
	}
	added := newLines(r.want, got)
	words := strings.FieldsFunc(added, func(c rune) bool { return strings.ContainsRune(" ,\n\"()", c) })
	rest := slices.DeleteFunc(slices.Clone(rows), func(row tableRow) bool {
		name := strings.TrimPrefix(row.String(), "flag::")
		found := slices.ContainsFunc(words, func(word string) bool { return strings.TrimRight(word, ".:;") == name })
		// A message may name the field by a subtype, or by the name that other releases have for its type.
		if found || len(rows) == 1 && strings.Contains(added, row.name[1:]) {
			r.named[row.String()] = true
			return true
		}
		return false
	})
	switch {
	case len(rest) == 0:
	case len(rest) < len(rows):
		r.try(rest)
	case len(rows) > 1:
		r.try(rows[:len(rows)/2])
		r.try(rows[len(rows)/2:])
	default:
		r.t.Errorf("%s: without %v the output differs, and does not name it: %.300q",
			filepath.Base(r.dir), rows[0], added)
	}
}

func newLines(before, after string) string {
	old := map[string]bool{}
	for line := range strings.Lines(before) {
		old[line] = true
	}
	lines := slices.DeleteFunc(slices.Collect(strings.Lines(after)), func(line string) bool { return old[line] })
	return strings.Join(lines, "")
}

// output returns all that the command prints and writes, once each row's name has lost its first letter.
func (r *renamer) output(rows []tableRow) string {
	file, order := bytes.Clone(r.file), r.image.ByteOrder
	for _, row := range rows {
		lost := uint64(1)
		if row.name == "_flags" {
			lost++ // JVMFlag has another field called flags
		}
		order.PutUint64(file[row.slot:], order.Uint64(file[row.slot:])+lost)
	}
	path, folder := filepath.Join(r.dir, "core"), filepath.Join(r.dir, "case")
	r.check(os.RemoveAll(r.dir))
	r.check(os.Mkdir(r.dir, 0o700))
	r.check(os.WriteFile(path, file, 0o600))
	args := append(slices.Clone(r.command), path)
	if i := slices.Index(args, "CASE"); i >= 0 {
		args[i] = folder
	}
	var out bytes.Buffer
	status := run(r.t.Context(), args, &out, &out)
	fmt.Fprintln(&out, "exit status", status)
	written, _ := fs.Glob(os.DirFS(folder), "*") // only extract writes any
	for _, name := range written {
		text, err := os.ReadFile(filepath.Join(folder, name))
		r.check(err)
		out.Write(text)
	}
	return out.String()
}

// open unpacks a core, and lists the rows of its tables.
func (r *renamer) open(path string) (rows []tableRow) {
	packed, err := os.ReadFile(path)
	r.check(err)
	r.file, err = zstd.DecodeTo(nil, packed)
	r.check(err)
	headers, err := elf.NewFile(bytes.NewReader(r.file))
	r.check(err)
	r.image, err = core.Open(r.t.Context(), path, core.Options{})
	r.check(err)
	r.t.Cleanup(func() { _ = r.image.Close() })
	vm, err := hotspot.Open(r.image, nil)
	r.check(err)

	add := func(owner string, slot core.Address) {
		i := slices.IndexFunc(headers.Progs, func(p *elf.Prog) bool {
			return p.Type == elf.PT_LOAD && uint64(slot)-p.Vaddr < p.Filesz
		})
		at := headers.Progs[i].Off + uint64(slot) - headers.Progs[i].Vaddr
		rows = append(rows, tableRow{owner: owner, name: vm.Text(vm.Pointer(slot), 1<<10), slot: int(at)})
	}
	variable := func(name string) core.Address {
		at, err := vm.Library.Lookup("gHotSpotVMStruct" + name)
		r.check(err)
		return vm.Pointer(at)
	}
	r.check(layout.Try(func() {
		owner, name := variable("EntryTypeNameOffset"), variable("EntryFieldNameOffset")
		for row := variable("s"); vm.Pointer(row+owner) != 0; row += variable("EntryArrayStride") {
			add(vm.Text(vm.Pointer(row+owner), 1<<10), row+name)
		}
		layout.Optional(func() { // the core of a crash outside the compilers need not keep the flags
			for _, f := range vm.Flags() {
				add("flag", f.AddressOf("_name"))
			}
		})
	}))
	return rows
}

func (r *renamer) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}
