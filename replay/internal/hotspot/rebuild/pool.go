package rebuild

import (
	"slices"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/java/classfile"
)

// Pool returns the constants as the class file had them, and after them any that the VM added.
func Pool(p hotspot.Pool) classfile.Pool {
	vm, tags := p.VM, p.Tags()
	order, size := vm.Image.ByteOrder, vm.Image.PointerSize
	slots := vm.Bytes(p.End(), len(tags)*size)
	word := func(i int) core.Address { return core.Address(vm.Decode(slots[i*size:][:size])) }

	// Where the file had an index, the VM may keep the symbol itself. Symbols are interned, so
	// the address leads back to the index.
	pool := make(classfile.Pool, len(tags))
	indexOf := make(map[core.Address]classfile.Index, len(tags)/2)
	for i := len(tags) - 1; i > 0; i-- {
		pool[i].Tag = classfile.Tag(tags[i]).Original()
		if pool[i].Tag == classfile.TagUtf8 {
			symbol := word(i) &^ 1
			pool[i].Text = vm.Symbol(symbol)
			indexOf[symbol] = classfile.Index(i)
		}
	}
	classesByIndex := vm.Provides("ConstantPool::_resolved_klasses")
	for i := 1; i < len(pool); i++ {
		c, halves := &pool[i], order.Uint32(slots[i*size:])
		low, high := classfile.Index(halves), classfile.Index(halves>>16)
		switch c.Tag {
		case classfile.TagUtf8:
		case classfile.TagInteger, classfile.TagFloat:
			c.Bits = uint64(halves)
		case classfile.TagLong, classfile.TagDouble:
			i++
			if i == len(pool) {
				p.Reject("_tags", "a long or a double takes the last slot")
			}
			c.Bits = order.Uint64(slots[(i-1)*size:])
			pool[i] = classfile.Constant{}
		case classfile.TagString:
			symbol := word(i) &^ 3 // either bit marks an object that was patched in, by release
			c.First = indexOf[symbol]
			if symbol == 0 { // JDK 8 keeps no text for that
				c.First = classfile.Index(slices.IndexFunc(pool, isText))
			}
		case classfile.TagClass:
			switch {
			case classesByIndex:
				c.First = high
			case word(i)&1 != 0:
				c.First = indexOf[word(i)&^1]
			default:
				c.First = indexOf[vm.ClassAt(word(i)).Pointer("_name")]
			}
		case classfile.TagMethodType:
			c.First = low
		case classfile.TagFieldref, classfile.TagMethodref, classfile.TagInterfaceMethodref, classfile.TagNameAndType,
			classfile.TagMethodHandle, classfile.TagDynamic, classfile.TagInvokeDynamic:
			c.First, c.Second = low, high
		default:
			p.Reject("_tags", "slot %d has the unknown tag %d", i, tags[i])
		}
	}
	return pool
}

func isText(c classfile.Constant) bool { return c.Tag == classfile.TagUtf8 }

// Bootstraps returns the rows of the BootstrapMethods attribute.
func Bootstraps(p hotspot.Pool) []classfile.Bootstrap {
	rows := make([]classfile.Bootstrap, p.BootstrapCount())
	for i := range rows {
		rows[i] = Bootstrap(p, i)
	}
	return rows
}

// Bootstrap returns one of those rows.
func Bootstrap(p hotspot.Pool, i int) classfile.Bootstrap {
	handle, arguments := p.Bootstrap(i)
	row := classfile.Bootstrap{Method: classfile.Index(handle)}
	for _, argument := range arguments {
		row.Arguments = append(row.Arguments, classfile.Index(argument))
	}
	return row
}

// checkPool fails if a constant's text is gone.
func checkPool(pool classfile.Pool) {
	for i, c := range pool {
		if (c.Tag == classfile.TagString || c.Tag == classfile.TagClass) && pool.At(c.First).Tag != classfile.TagUtf8 {
			layout.Failf("constant %d has lost its text", i)
		}
	}
}
