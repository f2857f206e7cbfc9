package layout

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/replay/replay/core"
)

// commonFile holds what all rows of a VM share. A row's own file comes first, and so wins.
const commonFile = "common.json"

// ErrNoRow is wrapped by the error for a release that the built-in data does not cover.
var ErrNoRow = errors.New("there is no layout")

// Row is the built-in database for some releases of a VM that does not describe itself.
type Row struct {
	Releases []string // oldest first
	*DB
}

// Rows returns the rows of "dart" or "dalvik", oldest first, under an overlay that may be nil.
// Each is a data file named after its releases, such as 1.7.2+1.8.5.json. Unless release is
// empty, only the row with the same major and minor number is returned.
func Rows(vm, release string, pointerSize int, overlay *File) ([]Row, error) {
	rows := emptyRows(vm, pointerSize)
	if len(rows) == 0 {
		return nil, fmt.Errorf("no built-in layout for %s", vm)
	}
	if release != "" {
		var known []string
		sameMinor := func(name string) bool { return minorRelease(name) == minorRelease(release) }
		rows = slices.DeleteFunc(rows, func(row Row) bool {
			known = append(known, row.Releases...)
			return !slices.ContainsFunc(row.Releases, sameMinor)
		})
		if len(rows) == 0 {
			return nil, fmt.Errorf("%w for %s %q; the known versions are %s",
				ErrNoRow, vm, release, strings.Join(known, ", "))
		}
	}
	for _, row := range rows {
		builtIn, err := parseBuiltIn(vm, strings.Join(row.Releases, "+")+".json", commonFile)
		if err != nil {
			return nil, err
		}
		if err := row.complete(builtIn, overlay); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

func emptyRows(vm string, pointerSize int) (rows []Row) {
	for _, file := range builtInFiles(vm) {
		if file != commonFile {
			row := Row{strings.Split(strings.TrimSuffix(file, ".json"), "+"), newDB(pointerSize, 0)}
			row.os = core.Linux
			row.Version, _ = ParseVersion(row.Releases[0]) // a revision's name counts as the oldest
			rows = append(rows, row)
		}
	}
	slices.SortFunc(rows, func(a, b Row) int { return slices.Compare(a.Version[:], b.Version[:]) })
	return rows
}

// minorRelease turns "4.4.4_r2" into "4.4".
func minorRelease(name string) string {
	parts := strings.SplitN(name, ".", 3)
	return strings.Join(parts[:min(len(parts), 2)], ".")
}
