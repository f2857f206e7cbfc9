package dart

import (
	"debug/elf"
	"slices"
	"strings"
	"testing"

	"github.com/replay/replay/core"
	"github.com/replay/replay/fixtures/standin"
)

func mustFind(t testing.TB, path string, opts Options) *Profile {
	t.Helper()
	p, err := Find(standin.Open(t, path), opts)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func release(version string) standin.Dart {
	darts := standin.Darts()[1:]
	return darts[slices.IndexFunc(darts, func(d standin.Dart) bool { return d.Version == version })]
}

// A builder lays out a heap with no more fields than the reader must have. Unlike the stand-in
// program it leaves all others zero, the size tags and the alive bit too.
type builder struct {
	standin.Dart
	*standin.Image
	next uint32
}

func newBuilder(d standin.Dart, start uint32, size int) *builder {
	b := &builder{d, &standin.Image{Machine: elf.EM_MIPS}, (start + 7) &^ 7}
	b.Map(start, size)
	return b
}

// object returns an untagged address.
func (b *builder) object(class, size uint32) uint32 {
	at := b.next
	b.next += (size + 7) &^ 7
	b.Put(at, class<<16)
	return at
}

func (b *builder) set(object, offset, word uint32) {
	if offset != 0 {
		b.Put(object+offset, word)
	}
}

func (b *builder) array(length uint32) uint32 {
	at := b.object(b.Array, 12+4*length)
	b.Put(at+8, 2*length)
	return at
}

func (b *builder) pool(length uint32) uint32 {
	if b.ObjectPool == 0 {
		return b.array(length)
	}
	at := b.object(b.ObjectPool, 12+4*length)
	b.Put(at+4, length)
	return at
}

func (b *builder) text(s string) uint32 {
	at := b.object(b.Array+3, 12+uint32(len(s)))
	b.Put(at+4, 2*uint32(len(s)))
	copy(b.At(at+12), s)
	return at
}

// function makes a Code and its owners, and returns it with the address of its first instruction.
func (b *builder) function(qualified string, pool uint32, words []uint32) (code, entry uint32) {
	className, name, _ := strings.Cut(qualified, ".")
	class, function := b.object(b.Class, 8), b.object(b.Function, 48)
	code, instructions := b.object(b.Code, 88), b.object(b.Instructions, 16+4*uint32(len(words)))
	b.Put(instructions+16, words...)
	for _, f := range [...][3]uint32{
		{class, 4, b.text(className)}, {function, b.FName, b.text(name)},
		{function, b.FOwner, class}, {function, b.FUnoptimized, code},
		{code, b.COwner, function}, {code, b.CInstructions, instructions}, {code, b.CPool, pool},
		{instructions, b.ICode, code}, {instructions, b.IPool, pool},
	} {
		b.set(f[0], f[1], f[2]+1)
	}
	b.set(instructions, b.ISize, 4*uint32(len(words)))
	return code, instructions + 16
}

// oneCounter makes a function that holds one counter.
func (b *builder) oneCounter(name string, index, edge, count uint32) (code uint32, want Counter) {
	pool, array := b.pool(index+1), b.array(edge+1)
	b.Put(pool+12+4*index, array+1)
	b.Put(array+12+4*edge, 2*count)
	code, entry := b.function(name, pool, appendSite(nil, index, edge))
	return code, Counter{
		name,
		core.Address(entry),
		int(index),
		int(edge),
		core.Address(array + 12 + 4*edge),
		Count(count),
	}
}

// appendSite encodes a counter from the VM's own words, and not by the package's encoder.
func appendSite(words []uint32, index, edge uint32) []uint32 {
	if offset := 11 + 4*index; offset < 0x8000 {
		words = append(words, 0x8ee80000|offset)
	} else {
		words = append(words, 0x3c080000|(offset+0x8000)>>16, 0x01174021, 0x8d080000|offset&0xffff)
	}
	offset := 11 + 4*edge
	if offset < 0x8000 {
		return append(words, 0x8d090000|offset, 0x25290002, 0xad090000|offset)
	}
	high, low := 0x3c010000|offset>>16, 0x34210000|offset&0xffff
	return append(words, high, low, 0x01010821, 0x8c290000, 0x25290002, high, low, 0x01010821, 0xac290000)
}
