// Package live is a running process as a source of memory.
//
// It gives the memory as it was at one instant, and stops the process for only a few milliseconds, so it cannot
// copy everything. It learns which pages a job reads by letting the job run, copies those during a stop, and lets
// the job run again on the copies, until one run has needed nothing else.
package live

import (
	"context"
	"time"

	"github.com/replay/replay/core/internal/source"
)

const (
	// budget is how long a stop may spend on reading. Stopping and resuming the threads come on top.
	budget = 25 * time.Millisecond
	// maxStops is how often the process is stopped before an answer with gaps must do.
	maxStops = 12
	// rest lets the process work between the stops that only a busy one needs.
	rest = 4 * budget
	// stackPages is how much of each stack is copied unasked, since a stack's top moves from stop to stop.
	stackPages = 16
)

// A target is the system's side of a process.
type target interface {
	// stop stops every thread, calls while, and resumes them. In there, threads waits for their registers.
	stop(while func(threads func() []source.Thread)) error
	// describe returns all but the threads and the memory's contents.
	describe() (*source.Process, []source.Segment, error)
	// read fills each buffer from the page at the same index, and reports which it could.
	read(pages []source.Address, into []*pageData) []bool
}

// A Job reads a process. It reports false to ask for another instant.
type Job func(*source.Process) bool

// A StackPointer picks that register of a thread.
type StackPointer func(*source.Process, source.Thread) source.Address

// Read calls job with one view of a process after another, and returns the first view that sufficed for it.
// If none did it returns the last, in which the pages that could not be had are absent.
func Read(ctx context.Context, pid int, sp StackPointer, job Job) (*source.Process, error) {
	t, err := attach(pid)
	if err != nil {
		return nil, err
	}
	return read(ctx, t, sp, job)
}

func read(ctx context.Context, t target, sp StackPointer, job Job) (*source.Process, error) {
	memory := newMemory(t, sp)
	var stops []time.Duration
	for {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		// The first stop only finds the stacks, and the second suits a process that is at rest.
		// After that the job itself runs during the stop, to get the pages that are new each time.
		busy := len(stops) >= 2
		memory.prepare()
		pause := begin(t, memory, len(stops) > 0, busy)
		var suits bool
		if pause.process != nil {
			suits = job(pause.process)
		}
		took, err := pause.end()
		if err != nil {
			return nil, err
		}
		stops = append(stops, took)
		if suits && !memory.torn || len(stops) == maxStops {
			memory.seal()
			pause.process.Stops = stops
			return pause.process, nil
		}
		if busy {
			time.Sleep(rest)
		}
	}
}

// A pause is one stop of the process.
type pause struct {
	process *source.Process // nil if it could not be stopped
	release chan struct{}
	ended   chan struct{}
	took    time.Duration
	err     error
}

// begin stops the process and copies the known pages. If it is to linger, the process stays stopped until the pause
// is ended or the budget is spent, whichever comes first.
func begin(t target, m *memory, withStacks, linger bool) *pause {
	p := &pause{release: make(chan struct{}), ended: make(chan struct{})}
	copied := make(chan struct{})
	go func() {
		defer close(p.ended)
		var failure error
		start := time.Now()
		p.err = t.stop(func(threads func() []source.Thread) {
			deadline := start.Add(budget)
			process, segments, err := t.describe()
			if failure = err; err != nil {
				return
			}
			process.Memory = source.NewSpace(m, segments)
			m.hold(process, deadline)
			defer m.letGo()
			if process.Threads = threads(); withStacks {
				m.copyStacks(process.Threads)
			}
			if p.process = process; linger {
				close(copied)
				select {
				case <-p.release:
				case <-time.After(time.Until(deadline)):
				}
			}
		})
		if p.took = time.Since(start); p.err == nil {
			p.err = failure
		}
	}()
	select {
	case <-copied:
	case <-p.ended:
	}
	return p
}

func (p *pause) end() (time.Duration, error) {
	close(p.release)
	<-p.ended
	return p.took, p.err
}
