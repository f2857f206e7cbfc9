package core

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/replay/replay/core/internal/live"
	"github.com/replay/replay/core/internal/source"
)

// ErrTooBusy is wrapped by the error of [OpenProcess] if the memory that the job reads changes too fast.
var ErrTooBusy = live.ErrTooBusy

// OpenProcess returns the memory of a running process on Linux as it was at one instant, as far as job reads it.
//
// It calls job several times, to learn which pages to copy while the process is stopped. All but the last call
// may see memory from different instants, so job must only read. It returns false if the instant does not suit it.
// What the last call found holds until the image is closed. Other memory may be a [*Fault] for the reason [Changed].
//
// The process is never written to, and runs on even if the caller is killed. Ctrl-Z is ignored. If the process
// is the caller's child, do not wait for it meanwhile. Options.Sysroot defaults to the process's own root.
func OpenProcess(ctx context.Context, pid int, opts Options, job func(*Image) bool) (*Image, error) {
	if opts.Sysroot == "" {
		opts.Sysroot = fmt.Sprintf("/proc/%d/root", pid)
	}
	release := func() error { return nil }
	process, err := live.Read(ctx, pid, stackPointer, func(p *source.Process) bool {
		_ = release() // nothing was written
		image := newImage(p, opts)
		release = image.Close
		return job(image)
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("process %d: %w", pid, err), release())
	}
	image := newImage(process, opts)
	image.onClose(release)
	return image, nil
}

func stackPointer(p *source.Process, t source.Thread) Address {
	return (&Image{Machine: p.Machine, PointerSize: p.WordSize}).threads([]source.Thread{t})[0].SP
}

// Live reports whether the image is of a process that runs on.
func (im *Image) Live() bool { return im.process.Live }

// Stops returns how long [OpenProcess] stopped the process each time.
func (im *Image) Stops() []time.Duration { return slices.Clone(im.process.Stops) }
