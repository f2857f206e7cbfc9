package debuginfo

import (
	"debug/dwarf"
	"fmt"
	"strings"

	"github.com/replay/replay/layout"
)

// describe adds a class with its fields, its constants, and those of its inner classes that are wanted.
func (r *reader) describe(class *dwarf.Entry, name string) {
	t := &layout.Type{Name: name, Size: sizeOf(class)}
	r.types[name] = t
	members := r.children(class)
	inner := map[dwarf.Offset]string{}
	for _, m := range members {
		if isRecord(m) && nameOf(m) != "" {
			inner[m.Offset] = name + "::" + nameOf(m)
			r.consider(m, name+"::")
		}
	}
	for _, m := range members {
		offset, placed := number(m, dwarf.AttrDataMemberLoc)
		value, constant := number(m, dwarf.AttrConstValue)
		switch {
		case m.Tag == dwarf.TagInheritance && placed && offset == 0 && t.Super == nil:
			t.Super = &layout.Type{Name: nameOf(r.typeOf(m))}
		case m.Tag == dwarf.TagEnumerationType:
			r.enumeration(m, name+"::")
		case m.Tag != dwarf.TagMember && m.Tag != dwarf.TagVariable:
		case constant:
			r.constants = append(r.constants, layout.Constant{Name: name + "::" + nameOf(m), Value: value})
		case isDefinition(m):
			r.addField(t, layout.Field{}, m, inner, 0)
		default:
			if address, ok := r.variables[mangle(name+"::"+nameOf(m))]; ok {
				r.addField(t, layout.Field{Static: true, Offset: address}, m, inner, 0)
			}
		}
	}
}

// addField adds a member of what lies at outer. As in the VM's own tables, an array also has the name of its
// first element, and the parts of a structure that belongs to the class have names such as _header._struct._tag.
func (r *reader) addField(
	t *layout.Type, outer layout.Field, member *dwarf.Entry, inner map[dwarf.Offset]string, depth int,
) {
	const maxDepth = 3
	offset, _ := number(member, dwarf.AttrDataMemberLoc) // a union's members have none
	f := layout.Field{Name: strings.Trim(outer.Name+"."+nameOf(member), "."), Static: outer.Static}
	f.Offset = outer.Offset + offset
	kind := r.typeOf(member)
	if kind == nil || member.Val(dwarf.AttrBitSize) != nil || member.Val(dwarf.AttrArtificial) != nil {
		return
	}
	if kind.Tag == dwarf.TagArrayType {
		f.CType = r.spell(r.typeOf(kind), inner)
		first := f
		first.Name += "[0]"
		t.Fields = append(t.Fields, f, first)
		return
	}
	if f.CType = r.spell(kind, inner); nameOf(member) != "" {
		t.Fields = append(t.Fields, f)
	}
	if !isRecord(kind) || depth == maxDepth {
		return
	}
	var parts []*dwarf.Entry
	for _, part := range r.children(kind) {
		if part.Tag == dwarf.TagMember && isDefinition(part) {
			parts = append(parts, part)
		}
	}
	if nameOf(kind) == "" || inner[kind.Offset] != "" || len(parts) == 1 {
		for _, part := range parts {
			r.addField(t, f, part, inner, depth+1)
		}
	}
}

// spell returns a type as a layout file names it, and notes the size of a structure.
func (r *reader) spell(kind *dwarf.Entry, inner map[dwarf.Offset]string) string {
	const signed = 5 // DW_ATE_signed
	if kind == nil {
		return "void"
	}
	size, name := sizeOf(kind), nameOf(kind)
	encoding, _ := number(kind, dwarf.AttrEncoding)
	switch {
	case kind.Tag == dwarf.TagPointerType, kind.Tag == dwarf.TagReferenceType:
		if target := r.typeOf(kind); target != nil && nameOf(target) != "" {
			return nameOf(target) + "*"
		}
		return "void*"
	case isRecord(kind) && name != "":
		if qualified := inner[kind.Offset]; qualified != "" {
			name = qualified
		} else {
			name = qualify(name)
		}
		if r.types[name] == nil && size > 0 {
			r.types[name] = &layout.Type{Name: name, Size: size}
		}
		return name
	case name == "bool":
		return name
	case size == 4 && (encoding == signed || kind.Tag == dwarf.TagEnumerationType):
		return "int"
	case size == 1, size == 2, size == 4, size == 8:
		return fmt.Sprint("u", size)
	}
	return ""
}

// qualify returns the full name of another class's inner class, if that is among the listed types.
func qualify(name string) string {
	for _, listed := range Types() {
		if strings.HasSuffix(listed, "::"+name) {
			return listed
		}
	}
	return name
}

// enumeration adds the values of an enumeration, as constants of the scope in which C++ puts them.
func (r *reader) enumeration(e *dwarf.Entry, scope string) {
	if e.Val(dwarf.AttrEnumClass) != nil {
		scope += nameOf(e) + "::"
	}
	for _, member := range r.children(e) {
		if value, ok := number(member, dwarf.AttrConstValue); ok {
			r.constants = append(r.constants, layout.Constant{Name: scope + nameOf(member), Value: value})
		}
	}
}

// mangle returns the symbol of a static field such as CodeCache::_heaps.
func mangle(qualified string) string {
	var names strings.Builder
	for name := range strings.SplitSeq(qualified, "::") {
		fmt.Fprint(&names, len(name), name)
	}
	return "_ZN" + names.String() + "E"
}
