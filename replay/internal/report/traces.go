package report

import (
	"encoding/json"
	"io"

	"github.com/replay/replay/core"
	"github.com/replay/replay/replay/internal/dalvik"
)

// TraceJSON writes a trace of Dalvik's JIT as one object, which shows all that the verbose text does.
func TraceJSON(w io.Writer, t *dalvik.Trace) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false) // <init>
	return encoder.Encode(traceObject(t))
}

type traceJSON struct {
	Address string        `json:"address,omitempty"`
	Origin  dalvik.Origin `json:"origin,omitempty"`
	dalvikNamesJSON
	Offset    int      `json:"offset"`
	Code      string   `json:"code,omitempty"`
	Count     *uint32  `json:"count,omitempty"`
	Crashed   bool     `json:"crashed,omitempty"`
	Fragments []any    `json:"fragments"`
	Problems  []string `json:"problems,omitempty"`
}

type dalvikNamesJSON struct {
	Method     string            `json:"method,omitempty"`
	Class      string            `json:"class,omitempty"`
	Descriptor dalvik.Descriptor `json:"descriptor,omitempty"`
	Name       string            `json:"name,omitempty"`
}

type traceRunJSON struct {
	Kind         string                 `json:"kind"`
	Start        int                    `json:"start"`
	Length       int                    `json:"length"`
	Hint         int                    `json:"hint"`
	End          bool                   `json:"end"`
	Instructions []traceInstructionJSON `json:"instructions"`
}

type traceInstructionJSON struct {
	Offset  int    `json:"offset"`
	Opcode  string `json:"opcode"`
	Address string `json:"address"`
}

type traceMetaJSON struct {
	Kind  string      `json:"kind"`
	Value string      `json:"value"`
	Role  dalvik.Role `json:"role,omitempty"`
	dalvikNamesJSON
}

func traceObject(t *dalvik.Trace) traceJSON {
	object := traceJSON{
		Address: unlessNull(t.Address), Origin: t.Origin, dalvikNamesJSON: dalvikNames(t.Method),
		Offset: t.Start(), Code: unlessNull(t.Code), Count: t.Count, Crashed: t.Crashed, Fragments: []any{},
	}
	for _, record := range t.Records {
		object.Fragments = append(object.Fragments, fragmentObject(record))
	}
	for _, problem := range t.Missing(dalvik.Style{Verbose: true}) {
		object.Problems = append(object.Problems, problem.Error())
	}
	return object
}

func fragmentObject(r dalvik.Record) any {
	if meta := r.Meta; meta != nil {
		named := meta.Callee
		if meta.Role != dalvik.Callee {
			named.Class = meta.Class
		}
		return traceMetaJSON{
			Kind: "meta", Value: meta.Value.String(), Role: meta.Role, dalvikNamesJSON: dalvikNames(named),
		}
	}
	run := traceRunJSON{
		Kind: "code", Start: r.Run.Start, Length: r.Run.Length, Hint: r.Run.Hint, End: r.Run.End,
		Instructions: []traceInstructionJSON{},
	}
	for _, i := range r.Run.Instructions {
		run.Instructions = append(run.Instructions, traceInstructionJSON{
			Offset: i.Offset, Opcode: i.Opcode, Address: i.Address.String(),
		})
	}
	return run
}

func dalvikNames(m dalvik.Method) dalvikNamesJSON {
	names := dalvikNamesJSON{Descriptor: m.Class, Name: m.Name}
	if m.Class != "" {
		names.Class = m.Class.String()
	}
	if m.Name != "" {
		names.Method = m.String()
	}
	return names
}

func unlessNull(a core.Address) string {
	if a == 0 {
		return ""
	}
	return a.String()
}
