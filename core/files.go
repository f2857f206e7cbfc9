package core

import (
	"cmp"
	"slices"
	"sort"
	"sync"

	"github.com/replay/replay/core/internal/objfile"
	"github.com/replay/replay/core/internal/source"
)

// A mappedFile is the part of a [Module] that does not depend on what is recorded.
type mappedFile struct {
	objfile.Mapping
	path    string
	index   int // among the table's files
	backing func() backing
}

type fileTable struct {
	files  []*mappedFile
	ranges []mappedRange // sorted
}

type mappedRange struct {
	source.FileRange
	file *mappedFile
}

// findFiles groups the source's mappings by file.
func (s *shared) findFiles() *fileTable {
	ranges := slices.Clone(s.process.Files)
	if s.process.InferFiles != nil {
		ranges = s.process.InferFiles()
	}
	slices.SortStableFunc(ranges, func(a, b source.FileRange) int { return cmp.Compare(a.Start, b.Start) })
	table := &fileTable{ranges: make([]mappedRange, len(ranges))}
	latest := map[string]*mappedFile{}
	for i, r := range ranges {
		f := latest[r.Path]
		if f == nil || f.restartsAt(r) {
			f = s.newFile(r, len(table.files))
			latest[r.Path] = f
			table.files = append(table.files, f)
		}
		f.Ranges = append(f.Ranges, r)
		table.ranges[i] = mappedRange{r, f}
	}
	return table
}

func (s *shared) newFile(first source.FileRange, index int) *mappedFile {
	f := &mappedFile{path: first.Path, index: index}
	f.System, f.Format, f.Machine = s.process.OS, s.process.Format, s.process.Machine
	f.Base = first.Start - Address(first.Offset)
	f.backing = sync.OnceValue(func() backing { return s.findBacking(f) })
	return f
}

// restartsAt reports whether r belongs to a second mapping of the same file. A
// small library maps its first page for several segments, but those adjoin.
func (f *mappedFile) restartsAt(r source.FileRange) bool {
	const smallLibrary = 4 << 20
	return r.Offset == 0 && (r.Start != f.Ranges[len(f.Ranges)-1].End || r.Start-f.Base > smallLibrary)
}

func (t *fileTable) rangeAt(a Address) *mappedRange {
	i := sort.Search(len(t.ranges), func(i int) bool { return t.ranges[i].Start > a }) - 1
	if i < 0 || a >= t.ranges[i].End {
		return nil
	}
	return &t.ranges[i]
}
