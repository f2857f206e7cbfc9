package live

import (
	"debug/elf"
	"errors"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strconv"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/replay/replay/core/internal/source"
)

const poll = 50 * time.Microsecond

// stop traces the process from a thread that then exits. The kernel resumes all that a thread was tracing when it
// exits, so the process resumes in the very same way whether this returns or is killed. Nothing here waits for a
// traced thread, since that would take from it a signal that it was about to get.
func (p *process) stop(while func(registers)) (took time.Duration, err error) {
	suspensions := make(chan os.Signal, 1) // Ctrl-Z would suspend the tracer, and so the process
	signal.Notify(suspensions, unix.SIGTSTP)
	defer signal.Stop(suspensions)
	onDoomedThread(func() {
		// The process waits for this thread, so let it go first where that is allowed.
		_ = unix.Setpriority(unix.PRIO_PROCESS, unix.Gettid(), -20)
		ids, start, refused := p.interrupt()
		if refused != nil {
			err = p.explain(refused)
			return
		}
		while(func(deadline time.Time) ([]source.Thread, bool) { return p.registers(ids, deadline) })
		took = time.Since(start)
	})
	return took, err
}

// onDoomedThread runs work on a thread of its own, and returns once that has exited.
func onDoomedThread(work func()) {
	done := make(chan int)
	go func() {
		runtime.LockOSThread()
		id := unix.Gettid()
		if id == os.Getpid() { // Go never ends the main thread. While it is locked, another must be taken
			onDoomedThread(work)
			runtime.UnlockOSThread()
			id = 0
		} else {
			work()
		}
		done <- id
	}()
	for id := <-done; id != 0 && unix.Tgkill(os.Getpid(), id, 0) == nil; {
		nap()
	}
}

// nap sleeps briefly. Unlike a timer, it needs no other thread to get a turn before it ends.
func nap() { _ = unix.Nanosleep(new(unix.NsecToTimespec(int64(poll))), nil) }

// interrupt returns the threads once none of them can run another instruction of the program,
// and when it stopped the first.
func (p *process) interrupt() (ids []int, start time.Time, err error) {
	seen := map[int]bool{}
	for known := -1; known < len(ids); { // until no thread has started another
		known = len(ids)
		tasks, err := os.ReadDir(p.path("task"))
		if err != nil {
			return nil, start, err
		}
		for _, task := range tasks {
			id, _ := strconv.Atoi(task.Name())
			if seen[id] {
				continue
			}
			seen[id] = true
			if err := unix.PtraceSeize(id); err == nil {
				ids = append(ids, id)
			} else if !errors.Is(err, unix.ESRCH) && p.state(id) != "" {
				return nil, start, err
			}
		}
		if known == 0 {
			start = time.Now()
		}
		for _, id := range ids[known:] {
			_ = unix.PtraceInterrupt(id) // it may have ended
		}
	}
	slices.Sort(ids)
	return ids, start, nil
}

// state returns the letter for what a thread is doing, or "" if it has ended.
func (p *process) state(id int) string {
	state := status(p.path("task/"+strconv.Itoa(id)+"/status"), "State")
	if state == "Z" || state == "X" {
		return ""
	}
	return state
}

// registers waits for each thread to reach its stop. It leaves out one that is stuck in the kernel, as on a dead
// network file system.
func (p *process) registers(ids []int, deadline time.Time) (threads []source.Thread, all bool) {
	const stuck = 5 * time.Millisecond
	all = true
	start, buffer := time.Now(), make([]byte, 1024)
	for _, id := range ids {
		for {
			if raw, ok := generalRegisters(id, buffer); ok {
				t := source.Thread{ID: id, Registers: make([]uint64, len(raw)/p.format.WordSize)}
				for i := range t.Registers {
					t.Registers[i] = p.format.Word(raw, i)
				}
				threads = append(threads, t)
				break
			}
			late := time.Now().After(deadline)
			if (late || time.Since(start) > stuck) && isStuck(p.state(id)) {
				break
			}
			if late {
				all = false
				break
			}
			nap()
		}
	}
	return threads, all
}

func isStuck(state string) bool { return state == "D" || state == "" }

// generalRegisters fails for a thread that has not stopped.
func generalRegisters(id int, buffer []byte) ([]byte, bool) {
	vector := unix.Iovec{Base: &buffer[0]}
	vector.SetLen(len(buffer))
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GETREGSET, uintptr(id), uintptr(elf.NT_PRSTATUS),
		uintptr(unsafe.Pointer(&vector)), 0, 0)
	return buffer[:vector.Len], errno == 0
}
