package live

import (
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/replay/replay/core/internal/source"
)

// process is a [target] on Linux.
type process struct {
	pid     int
	format  source.Format
	machine elf.Machine
}

func attach(pid int) (target, error) {
	p := &process{pid: pid}
	if leader := status(p.path("status"), "Tgid"); leader != "" && leader != strconv.Itoa(pid) {
		return nil, fmt.Errorf("that is a thread of process %s; give that number", leader)
	}
	program, err := elf.Open(p.path("exe"))
	if err != nil {
		return nil, p.explain(err)
	}
	p.format, p.machine = source.Format{WordSize: 8, Order: program.ByteOrder}, program.Machine
	if program.Class == elf.ELFCLASS32 {
		p.format.WordSize = 4
	}
	if err := program.Close(); err != nil {
		return nil, err
	}
	// A filter of system calls may forbid this one alone. If it is allowed, it fails for the address.
	_, err = p.readPages([]source.Address{0}, []*pageData{new(pageData)})
	if err != nil && !errors.Is(err, unix.EFAULT) {
		return nil, p.explain(err)
	}
	return p, nil
}

func (p *process) path(name string) string { return "/proc/" + strconv.Itoa(p.pid) + "/" + name }

// status returns the first word of a line in a status file, or "".
func status(path, key string) string {
	text, _ := os.ReadFile(path)
	_, rest, _ := strings.Cut(string(text), "\n"+key+":")
	return append(strings.Fields(rest), "")[0]
}

func (p *process) describe() (*source.Process, []source.Segment, error) {
	text, err := os.ReadFile(p.path("maps"))
	if err == nil && len(text) == 0 {
		err = unix.ESRCH
	}
	if err != nil {
		return nil, nil, p.explain(err)
	}
	described := &source.Process{Format: p.format, OS: source.Linux, Machine: p.machine, PID: p.pid, Live: true}
	segments, files, err := parseMaps(string(text))
	described.Files = files
	return described, segments, err
}

func (p *process) read(pages []source.Address, into []*pageData) []bool {
	ok := make([]bool, len(pages))
	for i := 0; i < len(pages); i++ { // a read ends at the first page that is refused
		done, _ := p.readPages(pages[i:], into[i:])
		for ; done > 0; done, i = done-1, i+1 {
			ok[i] = true
		}
	}
	return ok
}

func (p *process) readPages(pages []source.Address, into []*pageData) (int, error) {
	local, remote := make([]unix.Iovec, len(pages)), make([]unix.RemoteIovec, 0, len(pages))
	for i, at := range pages {
		local[i].Base = &into[i][0]
		local[i].SetLen(pageSize)
		if i > 0 && at == pages[i-1]+pageSize { // the kernel is much faster on a run
			remote[len(remote)-1].Len += pageSize
		} else {
			remote = append(remote, unix.RemoteIovec{Base: uintptr(at), Len: pageSize})
		}
	}
	n, err := unix.ProcessVMReadv(p.pid, local, remote, 0)
	return max(0, n) / pageSize, err
}

// explain gives the cause of a refusal, and its cure.
func (p *process) explain(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ESRCH):
		return errors.New("no such program is running. `pgrep -a java` lists the JVMs, " +
			"by the numbers that they have here; inside a container they have others")
	case !errors.Is(err, fs.ErrPermission):
		return err
	}
	scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope")
	return fmt.Errorf("%w: %s", fs.ErrPermission, refusal{
		tracer: status(p.path("status"), "TracerPid"), owner: status(p.path("status"), "Uid"),
		user: strconv.Itoa(os.Geteuid()), scope: strings.TrimSpace(string(scope)),
	}.cure())
}

// A refusal is what bears on the right to trace a process.
type refusal struct{ tracer, owner, user, scope string }

func (r refusal) cure() string {
	const container = "In a container, add the capability SYS_PTRACE (`docker run --cap-add SYS_PTRACE`), " +
		"or run this on the host"
	switch {
	case r.tracer != "" && r.tracer != "0":
		return "it is being traced already, by " + r.tracer + "; detach that debugger, or wait for it to end"
	case r.scope == "3":
		return "kernel.yama.ptrace_scope is 3, which forbids reading any process until the next boot; " +
			"`jcmd PID Thread.print` still works"
	case r.user == "0":
		return "even root needs the capability to trace. " + container
	case r.owner != r.user:
		return "it belongs to user " + r.owner + "; run this with sudo"
	case r.scope == "1" || r.scope == "2":
		return "kernel.yama.ptrace_scope is " + r.scope + "; run this with sudo, " +
			"or allow it with `sudo sysctl kernel.yama.ptrace_scope=0`"
	}
	return "run this with sudo. " + container
}
