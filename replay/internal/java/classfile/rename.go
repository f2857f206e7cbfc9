package classfile

// A Renamer gives the new text for each kind that a class file has.
type Renamer interface {
	// Class takes an internal name, which may be that of an array.
	Class(name string) string
	Descriptor(descriptor string) string
	// Member takes the name of a field or a method, with its old descriptor.
	Member(name, descriptor string) string
	Literal(text string) string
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
	for _, members := range [][]Member{c.Fields, c.Methods} {
		for i, m := range members {
			members[i].Name, members[i].Descriptor = member(m.Name, m.Descriptor)
		}
	}
	if err := texts.Err(); err != nil {
		return err
	}
	return c.Compact()
}
