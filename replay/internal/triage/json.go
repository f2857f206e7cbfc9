package triage

import "github.com/replay/replay/replay/internal/crash"

// A Summary is the verdict on one input as scripts read it. What is not known is left out.
type Summary struct {
	Input      string `json:"input"`
	Kind       Kind   `json:"kind,omitempty"`
	Error      string `json:"error,omitempty"`
	Cause      Cause  `json:"cause"`
	Signal     string `json:"signal,omitempty"`
	PC         string `json:"pc,omitempty"`
	Message    string `json:"message,omitempty"` // of a failed check
	Frame      string `json:"frame,omitempty"`
	Library    string `json:"library,omitempty"`
	Thread     string `json:"thread,omitempty"`
	Compiler   string `json:"compiler,omitempty"`
	Method     string `json:"method,omitempty"`
	Signature  string `json:"signature,omitempty"`
	Workaround string `json:"workaround,omitempty"` // one JVM option, unquoted
	JVM        string `json:"jvm,omitempty"`
	PID        int    `json:"pid,omitempty"`

	RequestedBytes uint64  `json:"requested_bytes,omitempty"`
	FreeBytes      *uint64 `json:"free_bytes,omitempty"`
	FreeSwapBytes  *uint64 `json:"free_swap_bytes,omitempty"`

	Evidence []string        `json:"evidence,omitempty"`
	Steps    []Step          `json:"steps,omitempty"`
	Files    map[Kind]string `json:"files,omitempty"`
	Missing  []string        `json:"missing,omitempty"`

	Stack      []string          `json:"stack,omitempty"`
	JavaFrames []JavaFrame       `json:"java_frames,omitempty"`
	Inlining   *Call             `json:"inlining,omitempty"`
	Compilers  []compilerSummary `json:"compiler_threads,omitempty"`
	Queues     []queueSummary    `json:"queues,omitempty"`
}

type taskSummary struct {
	Method    string `json:"method"`
	CompileID int    `json:"compile_id"`
	Level     int    `json:"level"`
	BCI       int    `json:"bci"`
}

type compilerSummary struct {
	Thread string `json:"thread"`
	*taskSummary
	Seconds     float64 `json:"seconds,omitempty"`
	MemoryBytes uint64  `json:"memory_bytes,omitempty"`
}

type queueSummary struct {
	Compiler string         `json:"compiler"`
	Length   int            `json:"length"`
	Tasks    []*taskSummary `json:"tasks,omitempty"`
}

// Summary returns the input's verdict, or its error.
func (in *Input) Summary() Summary {
	if in.Err != nil {
		return Summary{Input: in.Path, Kind: in.Kind, Cause: Unknown, Error: in.Err.Error()}
	}
	v, c := in.Verdict, in.Verdict.Crash
	s := Summary{
		Input: in.Path, Kind: in.Kind, Cause: v.Cause, Signal: c.Signal, PC: v.PC(), Frame: v.Frame.Text, Library: v.Library,
		Thread: c.Thread.Name, Compiler: v.Compiler, Method: v.Method, Signature: v.Signature, Workaround: v.Workaround(),
		JVM: c.JVM.Version, PID: c.PID, FreeBytes: c.Memory.PhysicalFree, FreeSwapBytes: c.Memory.SwapFree,
		Evidence: v.Evidence, Steps: v.Steps(), Files: v.Files,
	}
	if c.Failure != nil {
		s.Message = c.Failure.Message
	}
	if c.Exhaustion != nil {
		s.RequestedBytes = c.Exhaustion.Bytes
	}
	if in.Kind != Log {
		s.Inlining = v.Inlining
	}
	if in.Kind == Core {
		s.addProcess(v.Process)
	}
	return s
}

func (s *Summary) addProcess(p *Process) {
	s.Missing, s.JavaFrames = p.Missing, p.JavaFrames
	for _, f := range p.Stack {
		s.Stack = append(s.Stack, f.Text)
	}
	for _, c := range p.Compilers {
		s.Compilers = append(s.Compilers, compilerSummary{c.Name, summarize(c.Task), c.Elapsed.Seconds(), c.Memory})
	}
	for _, q := range p.Queues {
		queue := queueSummary{Compiler: q.Compiler, Length: q.Length}
		for _, t := range q.Tasks {
			queue.Tasks = append(queue.Tasks, summarize(&t))
		}
		s.Queues = append(s.Queues, queue)
	}
}

func summarize(t *crash.Task) *taskSummary {
	if t == nil {
		return nil
	}
	return &taskSummary{t.Method, t.ID, t.Level, t.EntryBCI}
}
