package dalvik

import "github.com/replay/replay/core"

type traceJSON struct {
	Address string `json:"address,omitempty"`
	Origin  Origin `json:"origin,omitempty"`
	namesJSON
	Offset    int      `json:"offset"`
	Code      string   `json:"code,omitempty"`
	Count     *uint32  `json:"count,omitempty"`
	Crashed   bool     `json:"crashed,omitempty"`
	Fragments []any    `json:"fragments"`
	Problems  []string `json:"problems,omitempty"`
}

type namesJSON struct {
	Method     string     `json:"method,omitempty"`
	Class      string     `json:"class,omitempty"`
	Descriptor Descriptor `json:"descriptor,omitempty"`
	Name       string     `json:"name,omitempty"`
}

type runJSON struct {
	Kind         string            `json:"kind"`
	Start        int               `json:"start"`
	Length       int               `json:"length"`
	Hint         int               `json:"hint"`
	End          bool              `json:"end"`
	Instructions []instructionJSON `json:"instructions"`
}

type instructionJSON struct {
	Offset  int    `json:"offset"`
	Opcode  string `json:"opcode"`
	Address string `json:"address"`
}

type metaJSON struct {
	Kind  string `json:"kind"`
	Value string `json:"value"`
	Role  Role   `json:"role,omitempty"`
	namesJSON
}

func (t *Trace) forJSON() traceJSON {
	object := traceJSON{
		Address: unlessNull(t.Address), Origin: t.Origin, namesJSON: t.Method.names(), Offset: t.start(),
		Code: unlessNull(t.Code), Count: t.Count, Crashed: t.Crashed, Fragments: []any{},
	}
	for _, record := range t.Records {
		object.Fragments = append(object.Fragments, record.forJSON())
	}
	for _, problem := range t.Missing(Style{JSON: true}) {
		object.Problems = append(object.Problems, problem.Error())
	}
	return object
}

func (r Record) forJSON() any {
	if meta := r.Meta; meta != nil {
		named := meta.Callee
		if meta.Role != Callee {
			named.Class = meta.Class
		}
		return metaJSON{"meta", meta.Value.String(), meta.Role, named.names()}
	}
	run := runJSON{"code", r.Run.Start, r.Run.Length, r.Run.Hint, r.Run.End, []instructionJSON{}}
	for _, i := range r.Run.Instructions {
		run.Instructions = append(run.Instructions, instructionJSON{i.Offset, i.Opcode, i.Address.String()})
	}
	return run
}

func (m Method) names() namesJSON {
	names := namesJSON{Descriptor: m.Class, Name: m.Name}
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
