package pack

import (
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
)

// NoLimit is the kernel's value for a limit that is not set.
const NoLimit uint64 = math.MaxUint64

// errOverLimit says that an entire core was not kept, because its process had forbidden a core of that size.
var errOverLimit = errors.New("the entire core is above the process's limit")

// coreLimit returns the limit that was given, or else that of the process whose root, as in /proc/7/root, the sysroot
// is. For any other path, and for a process that is gone, it returns NoLimit.
func (j Job) coreLimit() uint64 {
	if j.CoreLimit != nil {
		return *j.CoreLimit
	}
	process := regexp.MustCompile(`^(/proc/\d+)/root(/|$)`).FindStringSubmatch(filepath.Clean(j.Dump.Sysroot))
	if process == nil {
		return NoLimit
	}
	limits, _ := os.ReadFile(process[1] + "/limits") // then nothing matches
	soft := regexp.MustCompile(`(?m)^Max core file size +(\d+) `).FindSubmatch(limits)
	if soft == nil {
		return NoLimit
	}
	limit, _ := strconv.ParseUint(string(soft[1]), 10, 64) // the largest number, if it is above that
	return limit
}

// A limitedWriter refuses a write that would take it past its limit, so that no byte of that reaches the disk.
type limitedWriter struct {
	io.Writer
	left uint64
}

func (w *limitedWriter) Write(b []byte) (int, error) {
	if uint64(len(b)) > w.left {
		return 0, errOverLimit
	}
	w.left -= uint64(len(b))
	return w.Writer.Write(b)
}
