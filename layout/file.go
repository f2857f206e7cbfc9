package layout

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/replay/replay/core"
)

const (
	maxFileSize = 16 << 20
	maxOffset   = 1 << 40
	maxFields   = 4096 // of one type
)

// File is a parsed layout file: a sequence of JSON objects, each a type, a
// constant or a group of them. docs/maintainers/new-jdk.md describes the format.
type File struct {
	origin  Origin
	entries []entry
}

type entry struct {
	Type   string       `json:"type,omitempty"`
	Super  string       `json:"super,omitempty"`
	Size   int64        `json:"size,omitempty"`
	Like   string       `json:"like,omitempty"` // a type whose size and fields this one has
	Fields []fieldEntry `json:"fields,omitempty"`

	Constant string `json:"constant,omitempty"`
	Value    *int64 `json:"value,omitempty"`

	When *condition `json:"when,omitempty"`
	Then []entry    `json:"then,omitempty"`

	// OneBuild says that the entries below were read from one build, and so cannot contradict that build's tables.
	OneBuild bool `json:"one_build,omitempty"`

	Origin Origin `json:"origin,omitempty"` // written for people, and ignored when read
	Note   string `json:"note,omitempty"`
}

type fieldEntry struct {
	Name   string   `json:"name"`
	CType  string   `json:"type,omitempty"`
	From   []string `json:"from,omitempty"` // the first of these that exists is what Offset counts from
	Offset *int64   `json:"offset,omitempty"`
	Words  int16    `json:"words,omitempty"` // pointers to add to Offset
	Static bool     `json:"static,omitempty"`
	Range  *Range   `json:"range,omitempty"`
	Origin Origin   `json:"origin,omitempty"`
	Note   string   `json:"note,omitempty"`
}

type condition struct {
	Has         []string  `json:"has,omitempty"`
	Lacks       []string  `json:"lacks,omitempty"`
	Since       *Version  `json:"since,omitempty"`
	Before      *Version  `json:"before,omitempty"`
	PointerSize int       `json:"pointer_size,omitempty"`
	OS          core.OS   `json:"os,omitempty"`
	Arch        core.Arch `json:"arch,omitempty"`
}

// Parse reads a layout file. The name is shown in errors and as the origin of its facts.
func Parse(name string, r io.Reader) (*File, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if err != nil {
		return nil, fmt.Errorf("layout file %s: %w", name, err)
	}
	if len(text) > maxFileSize {
		return nil, fmt.Errorf("layout file %s is larger than the limit of %d MiB; is it the right file?",
			name, maxFileSize>>20)
	}
	file, err := parse(Origin(name), text)
	if err != nil {
		return nil, fmt.Errorf("layout file %s, %w; `replay types --json` shows the format", name, err)
	}
	return file, nil
}

func parse(origin Origin, text []byte) (*File, error) {
	file := &File{origin: origin}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	for {
		rest := bytes.TrimLeft(text[decoder.InputOffset():], " \t\r\n")
		var e entry
		err := decoder.Decode(&e)
		if errors.Is(err, io.EOF) {
			return file, nil
		}
		if err == nil {
			err = e.validate()
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(text[:len(text)-len(rest)], []byte("\n")), err)
		}
		file.entries = append(file.entries, e)
	}
}

func (e *entry) validate() error {
	switch {
	case e.Type == "" && e.Constant == "" && e.Then == nil && e.Note == "":
		return errors.New(`an entry needs a "type", a "constant" or a "then"`)
	case e.Type == "" && (e.Fields != nil || e.Size != 0):
		return errors.New(`"fields" and "size" need a "type"`)
	case (e.Constant == "") != (e.Value == nil):
		return errors.New(`"constant" and "value" go together`)
	case e.Size < 0 || e.Size > maxOffset:
		return fmt.Errorf("%s has the impossible size %d", e.Type, e.Size)
	}
	if err := e.When.validate(); err != nil {
		return err
	}
	for _, f := range e.Fields {
		switch {
		case f.Name == "" || f.Offset == nil && f.From == nil && f.Words == 0:
			return fmt.Errorf(`each field of %s needs a "name", and an "offset" or a "from"`, e.Type)
		case f.Offset != nil && (*f.Offset > maxOffset || *f.Offset < -maxOffset) && !f.Static:
			return fmt.Errorf("%s::%s has the impossible offset %d", e.Type, f.Name, *f.Offset)
		}
	}
	for i := range e.Then {
		if err := e.Then[i].validate(); err != nil {
			return err
		}
	}
	return nil
}

// validate refuses a misspelt name, which would make the condition never hold.
func (c *condition) validate() error {
	switch {
	case c == nil:
	case c.OS != "" && !slices.Contains(core.Systems(), c.OS):
		return fmt.Errorf(`"os" is %q, not one of %v`, c.OS, core.Systems())
	case c.Arch != "" && !slices.Contains(core.Archs(), c.Arch):
		return fmt.Errorf(`"arch" is %q, not one of %v`, c.Arch, core.Archs())
	}
	return nil
}

func (c *condition) holds(db *DB) bool {
	return c == nil ||
		(c.PointerSize == 0 || c.PointerSize == db.pointerSize) &&
			(c.OS == "" || c.OS == db.os) &&
			(c.Arch == "" || c.Arch == db.arch) &&
			(c.Since == nil || !db.Version.Before(*c.Since)) &&
			(c.Before == nil || db.Version.Before(*c.Before)) &&
			!slices.ContainsFunc(c.Has, func(name string) bool { return !db.Has(name) }) &&
			!slices.ContainsFunc(c.Lacks, db.Has)
}
