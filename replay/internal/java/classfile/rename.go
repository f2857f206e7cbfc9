package classfile

import (
	"encoding/binary"
	"slices"
	"strings"
)

// A Renamer gives the new text for each kind that a class file has.
type Renamer interface {
	// Class takes an internal name, which may be that of an array.
	Class(name string) string
	Descriptor(descriptor string) string
	// Member takes the name of a field or a method, with its old descriptor.
	Member(name, descriptor string) string
	Literal(text string) string
	// HidesHashes takes the keys of a switch on hash codes, from which a short string can be worked out.
	HidesHashes(keys []int) bool
}

// Rename replaces the names and strings of a class, and then compacts it so that no old text is left.
func (c *Class) Rename(r Renamer) error {
	if err := c.Compact(); err != nil {
		return err
	}
	// One text may serve as a name and as a string, so each use gets a new one.
	old := c.Pool
	c.Pool = append(Pool(nil), old...)
	texts := NewPoolBuilder(&c.Pool)
	member := func(name, descriptor Index) (Index, Index) {
		renamed := texts.Text(r.Member(old.Text(name), old.Text(descriptor)))
		return renamed, texts.Text(r.Descriptor(old.Text(descriptor)))
	}
	for i, k := range old {
		switch k.Tag {
		case TagClass:
			k.First = texts.Text(r.Class(old.Text(k.First)))
		case TagString:
			k.First = texts.Text(r.Literal(old.Text(k.First)))
		case TagMethodType:
			k.First = texts.Text(r.Descriptor(old.Text(k.First)))
		case TagNameAndType:
			k.First, k.Second = member(k.First, k.Second)
		default:
		}
		c.Pool[i] = k
	}
	inAttributes := func(attributes Attributes) {
		for _, a := range attributes { // whose bodies Compact has copied
			switch in := (&cursor{data: a.Body}); old.Text(a.Name) {
			case "Code":
				hideHashes(in.code().Bytecode, old, r)
			case "RuntimeVisibleAnnotations":
				replaceAnnotationTexts(a.Body, func(i Index) Index { return texts.Text(r.Literal(old.Text(i))) })
			}
		}
	}
	inAttributes(c.Attributes)
	for _, members := range [][]Member{c.Fields, c.Methods} {
		for i, m := range members {
			members[i].Name, members[i].Descriptor = member(m.Name, m.Descriptor)
			inAttributes(m.Attributes)
		}
	}
	if err := texts.Err(); err != nil {
		return err
	}
	return c.Compact()
}

// replaceAnnotationTexts changes in place the annotations that Compact has kept, such as the group of a @Contended.
func replaceAnnotationTexts(body []byte, replace func(Index) Index) {
	const head, element = 4, 5 // a type and a count; a name, a tag and a text
	for rest := body[2:]; len(rest) > 0; {
		count := binary.BigEndian.Uint16(rest[2:])
		for rest = rest[head:]; count > 0; count, rest = count-1, rest[element:] {
			binary.BigEndian.PutUint16(rest[3:], uint16(replace(Index(binary.BigEndian.Uint16(rest[3:])))))
		}
	}
}

// hideHashes gives each switch on strings other keys, in place. They keep their order, which its profile follows.
func hideHashes(code []byte, pool Pool, r Renamer) {
	const spacing = 1 << 16 // too sparse for a jump table, as hash codes are
	afterHash := false
	for in := range Instructions(slices.Clone(code), nil) {
		if afterHash && (in.Opcode == TableSwitch || in.Opcode == LookupSwitch) {
			cases, _ := in.Cases()
			keys := make([]int, len(cases))
			for i, c := range cases {
				keys[i] = c.Key
			}
			switch table := code[in.BCI+1+switchPadding(in.BCI):]; {
			case len(keys) == 0 || !r.HidesHashes(keys):
			case in.Opcode == TableSwitch:
				binary.BigEndian.PutUint32(table[4:], 1)
				binary.BigEndian.PutUint32(table[8:], uint32(len(keys)))
			default:
				for i := range keys {
					binary.BigEndian.PutUint32(table[8+8*i:], uint32((i+1)*spacing))
				}
			}
		}
		afterHash = in.Opcode.IsInvoke() &&
			strings.Contains(strings.ToLower(pool.Reference(in.PoolIndex()).Name), "hash")
	}
}
