package outfile

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// createUnnamed returns a file in dir that vanishes with the process unless it is linked, or nil where that cannot
// be had, as on NFS.
func createUnnamed(dir string) *os.File {
	file, err := os.OpenFile(dir, os.O_RDWR|unix.O_TMPFILE, 0o600)
	if err != nil {
		return nil
	}
	if _, err := os.Stat(handleOf(file)); err != nil {
		_ = file.Close()
		return nil
	}
	return file
}

func link(unnamed *os.File, path string) error {
	return unix.Linkat(unix.AT_FDCWD, handleOf(unnamed), unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW)
}

func handleOf(file *os.File) string { return "/proc/self/fd/" + strconv.Itoa(int(file.Fd())) }
