package classfile

import (
	"errors"
	"math"
	"testing"
)

func TestABuiltPoolReadsBack(t *testing.T) {
	var class Class
	b := NewPoolBuilder(&class.Pool)
	target := Reference{Class: "a/B", Name: "m", Descriptor: "()V"}
	b.Add(Constant{Tag: TagLong, Bits: 7})
	class.This = b.Class("a/B")
	handle := b.Handle(RefInvokeStatic, b.Reference(TagMethodref, target))
	if again := b.Handle(RefInvokeStatic, b.Reference(TagMethodref, target)); again != handle {
		t.Errorf("the handle is at %d and at %d", handle, again)
	}
	read, err := Parse(class.Bytes())
	if err != nil || read.Name() != "a/B" || read.Pool.Reference(read.Pool.At(handle).Second) != target {
		t.Fatalf("read %+v, %v", read, err)
	}

	length := len(read.Pool)
	if NewPoolBuilder(&read.Pool).Class("a/B"); len(read.Pool) != length+1 {
		t.Errorf("%d constants were added, want only a class", len(read.Pool)-length)
	}
}

func TestAFullPoolIsAnError(t *testing.T) {
	pool := make(Pool, math.MaxUint16-1)
	b := NewPoolBuilder(&pool)
	if b.Text("fits") == 0 || b.Err() != nil || b.Text("does not") != 0 || !errors.Is(b.Err(), ErrPoolFull) {
		t.Errorf("%d slots, error %v", len(pool), b.Err())
	}
}
