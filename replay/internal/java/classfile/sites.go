package classfile

import (
	"strings"

	"github.com/replay/replay/replay/internal/java"
)

// SiteClasses returns the classes that a JVM loads as it links a method's call sites and resolves its handles and
// dynamic constants. It says of each whether a handle leads to one of its members.
func (c *Class) SiteClasses(method *Member) map[string]bool {
	code, err := c.Code(method)
	if err != nil || code == nil {
		return nil
	}
	bootstraps, _ := c.Bootstraps() // without them, a JVM links nothing either
	walk := siteWalk{pool: c.Pool, bootstraps: bootstraps, classes: map[string]bool{}, seen: map[Index]bool{}}
	for in, err := range Instructions(code.Bytecode, nil) {
		if err == nil && c.Pool.At(in.PoolIndex()).Tag != TagClass {
			walk.constant(in.PoolIndex())
		}
	}
	return walk.classes
}

type siteWalk struct {
	pool       Pool
	bootstraps []Bootstrap
	classes    map[string]bool
	seen       map[Index]bool
}

func (w siteWalk) add(descriptor string, isTarget bool) {
	for name := range java.ClassesIn(descriptor) {
		w.classes[name] = w.classes[name] || isTarget
	}
}

func (w siteWalk) constant(i Index) {
	if w.seen[i] {
		return
	}
	w.seen[i] = true
	switch c := w.pool.At(i); c.Tag {
	case TagClass:
		w.add(string(java.TypeOf(w.pool.ClassName(i))), false)
	case TagMethodType:
		w.add(w.pool.Text(c.First), false)
	case TagMethodHandle:
		target := w.pool.Reference(c.Second)
		w.add(string(java.TypeOf(target.Class)), true)
		w.add(target.Descriptor, false)
	case TagMethodref:
		if call := w.pool.Reference(i); strings.HasPrefix(call.Class, java.InvokePackage) {
			w.add(call.Descriptor, false)
		}
	case TagDynamic, TagInvokeDynamic:
		_, descriptor := w.pool.NameAndType(c.Second)
		w.add(descriptor, false)
		if int(c.First) < len(w.bootstraps) {
			w.constant(w.bootstraps[c.First].Method)
			for _, argument := range w.bootstraps[c.First].Arguments {
				w.constant(argument)
			}
		}
	default:
	}
}
