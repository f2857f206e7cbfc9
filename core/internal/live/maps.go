package live

import (
	"debug/elf"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/replay/replay/core/internal/source"
)

// parseMaps reads the text of /proc/PID/maps.
func parseMaps(text string) (segments []source.Segment, files []source.FileRange, err error) {
	for line := range strings.Lines(text) {
		const columns = 6 // range, permissions, offset, device, inode and path
		f := append(strings.SplitN(strings.TrimSuffix(line, "\n"), " ", columns), make([]string, columns)...)
		from, to, _ := strings.Cut(f[0], "-")
		var numbers [3]uint64
		for i, digits := range [...]string{from, to, f[2]} {
			if numbers[i], err = strconv.ParseUint(digits, 16, 64); err != nil {
				return nil, nil, fmt.Errorf("cannot understand the mapping %q", line)
			}
		}
		start, end, offset := numbers[0], numbers[1], numbers[2]
		if end <= start || end > math.MaxInt64 { // the kernel's own page
			continue
		}
		s := source.Segment{Start: source.Address(start), End: source.Address(end), Offset: int64(start)}
		for i, flag := range [...]elf.ProgFlag{elf.PF_R, elf.PF_W, elf.PF_X} {
			if strings.Contains(f[1], "rwx"[i:i+1]) {
				s.Flags |= flag
			}
		}
		if s.Flags&elf.PF_R != 0 {
			s.Written = int64(end - start)
		}
		segments = append(segments, s)
		if path := strings.TrimLeft(f[5], " "); strings.HasPrefix(path, "/") {
			path = strings.TrimSuffix(path, " (deleted)")
			files = append(files, source.FileRange{Start: s.Start, End: s.End, Offset: offset, Path: path})
		}
	}
	return segments, files, nil
}
