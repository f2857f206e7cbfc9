package classfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Compact drops the attributes that mean nothing to a JIT compiler, and then the constants that nothing uses.
// Instructions keep their length. Only a JVM that does not verify the class loads it.
func (c *Class) Compact() error {
	bootstraps, err := c.Bootstraps()
	if err != nil {
		return err
	}
	used := &marker{pool: c.Pool, bootstraps: bootstraps}
	used.constants, used.rows = make([]bool, len(c.Pool)), make([]bool, len(bootstraps))
	if err := errors.Join(c.renumber(used.mark), used.err); err != nil {
		return err
	}
	table := c.Pool.FindText("BootstrapMethods")
	if slices.Contains(used.rows, true) {
		used.mark(table)
	}

	// The constants keep their order, so that an index that fitted one byte still does.
	pool, moved := Pool{{}}, make([]Index, len(c.Pool))
	for i, constant := range c.Pool {
		if used.constants[i] {
			moved[i] = Index(len(pool))
			if pool = append(pool, constant); constant.Tag == TagLong || constant.Tag == TagDouble {
				pool = append(pool, Constant{})
			}
		}
	}
	move := func(i Index) Index { return moved[i] }
	if err := c.renumber(move); err != nil {
		return err
	}
	rows, movedRows := used.keptRows(move)
	for i := range pool {
		pool[i].renumber(move, func(row Index) Index { return movedRows[row] })
	}
	if c.Pool = pool; rows != nil {
		c.Attributes = append(c.Attributes, Attribute{Name: move(table), Body: rows})
	}
	return nil
}

// renumber replaces each index that a constant holds, of another constant or of a bootstrap method.
func (k *Constant) renumber(constant, row func(Index) Index) {
	switch k.Tag {
	case TagClass, TagString, TagMethodType, TagModule, TagPackage:
		k.First = constant(k.First)
	case TagMethodHandle:
		k.Second = constant(k.Second)
	case TagDynamic, TagInvokeDynamic:
		k.First, k.Second = row(k.First), constant(k.Second)
	case TagFieldref, TagMethodref, TagInterfaceMethodref, TagNameAndType:
		k.First, k.Second = constant(k.First), constant(k.Second)
	default:
	}
}

// A marker finds the constants and the bootstrap methods that are used.
type marker struct {
	pool            Pool
	bootstraps      []Bootstrap
	constants, rows []bool
	err             error
}

func (m *marker) mark(i Index) Index {
	switch {
	case int(i) >= len(m.pool) || i != 0 && m.pool[i].Tag == TagNone:
		m.err = fmt.Errorf("there is no constant %d", i)
	case i != 0 && !m.constants[i]:
		m.constants[i] = true
		m.pool[i].renumber(m.mark, m.markRow)
	}
	return i
}

func (m *marker) markRow(row Index) Index {
	switch {
	case int(row) >= len(m.rows):
		m.err = fmt.Errorf("there is no bootstrap method %d", row)
	case !m.rows[row]:
		m.rows[row] = true
		m.mark(m.bootstraps[row].Method)
		for _, argument := range m.bootstraps[row].Arguments {
			m.mark(argument)
		}
	}
	return row
}

// keptRows returns the body of the BootstrapMethods attribute, or nil, and where each row has gone.
func (m *marker) keptRows(move func(Index) Index) (body []byte, moved []Index) {
	moved = make([]Index, len(m.rows))
	var kept Index
	for i, row := range m.bootstraps {
		if m.rows[i] {
			moved[i] = kept
			kept++
			body = AppendList(AppendU2(body, move(row.Method)), mapped(row.Arguments, move))
		}
	}
	if kept == 0 {
		return nil, moved
	}
	return append(AppendU2(nil, kept), body...), moved
}

func mapped(indices []Index, change func(Index) Index) []Index {
	changed := make([]Index, len(indices))
	for i, index := range indices {
		changed[i] = change(index)
	}
	return changed
}

// renumber replaces each index outside the pool, and drops the attributes that Compact does not keep.
func (c *Class) renumber(change func(Index) Index) error {
	r := renumberer{pool: c.Pool, change: change}
	c.This, c.Super, c.Interfaces = change(c.This), change(c.Super), mapped(c.Interfaces, change)
	for _, members := range [][]Member{c.Fields, c.Methods} {
		for i, m := range members {
			members[i] = Member{
				Access: m.Access, Name: change(m.Name), Descriptor: change(m.Descriptor),
				Attributes: r.attributes(m.Attributes, false),
			}
		}
	}
	c.Attributes = r.attributes(c.Attributes, false)
	return r.err
}

type renumberer struct {
	pool   Pool
	change func(Index) Index
	err    error
}

func (r *renumberer) attributes(all Attributes, inCode bool) (kept Attributes) {
	for _, a := range all {
		name, in := r.pool.Text(a.Name), &cursor{data: a.Body}
		var body []byte
		switch {
		case name == "LineNumberTable":
			body = a.Body
		case inCode:
		case name == "ConstantValue" || name == "SourceFile" || name == "NestHost":
			body = AppendU2(nil, r.change(in.index()))
		case name == "NestMembers" || name == "PermittedSubclasses":
			body = AppendList(nil, mapped(list(in, in.index), r.change))
		case name == "Record":
			body = AppendList(nil, nil) // a compiler asks only whether it is one
		case name == "RuntimeVisibleAnnotations":
			body = r.annotations(in)
		case name == "Code":
			body = r.code(in.code())
		}
		if in.err != nil {
			r.err = fmt.Errorf("bad %s attribute: %w", name, in.err)
		}
		if body != nil {
			kept = append(kept, Attribute{Name: r.change(a.Name), Body: body})
		}
	}
	return kept
}

func (r *renumberer) code(code *Code) []byte {
	bytecode := slices.Clone(code.Bytecode)
	for in, err := range Instructions(code.Bytecode, nil) {
		switch {
		case err != nil:
			r.err = err
		case in.Opcode == Ldc:
			bytecode[in.BCI+1] = byte(r.change(in.PoolIndex()))
		case in.Opcode.usesPool():
			binary.BigEndian.PutUint16(bytecode[in.BCI+1:], uint16(r.change(in.PoolIndex())))
		}
	}
	for i := range code.Handlers {
		code.Handlers[i].Catches = r.change(code.Handlers[i].Catches)
	}
	code.Bytecode, code.Attributes = bytecode, r.attributes(code.Attributes, true)
	return code.Bytes()
}

// annotations keeps those by which the JDK tells the JVM what to inline, trust or pad. It may return nil.
func (r *renumberer) annotations(in *cursor) []byte {
	var body []byte
	var kept uint16
	for n := in.u2(); n > 0 && in.err == nil; n-- {
		kind := in.index()
		texts := in.annotationElements(0)
		name := r.pool.Text(kind)
		if !strings.HasPrefix(name, "Ljdk/internal/") && !strings.HasPrefix(name, "Ljava/lang/invoke/") &&
			!strings.HasPrefix(name, "Lsun/") {
			continue
		}
		kept++
		body = AppendU2(body, r.change(kind), Index(len(texts)))
		for _, text := range texts {
			body = AppendU2(append(AppendU2(body, r.change(text.name)), 's'), r.change(text.value))
		}
	}
	if kept == 0 {
		return nil
	}
	return append(AppendU2(nil, kept), body...)
}
