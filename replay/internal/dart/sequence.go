package dart

import (
	"encoding/binary"
	"errors"

	"github.com/replay/replay/core"
)

// Why machine code is not a counter sequence. They are made once, since a scan meets millions.
var (
	errNoPoolLoad   = errors.New("it does not begin a load of a pool entry into t0")
	errNoIncrement  = errors.New("it loads a pool entry into t0, but no counter increment follows")
	errUsageCounter = errors.New("it adds a plain 1, as a function's usage counter does; " +
		"an edge counter adds the Smi 1, which is 2")
)

// smiOne is what an increment adds.
const smiOne = 2

// maxSequence is the length in words of a far pool load and the longest increment.
const maxSequence = 3 + 13

// machineCode is a run of instructions.
type machineCode []byte

// peekCode returns as much of the longest sequence as the image holds, and why not more.
func peekCode(image *core.Image, at core.Address) (machineCode, error) {
	code, err := image.Peek(at, maxSequence*wordSize)
	if fault, ok := errors.AsType[*core.Fault](err); ok {
		code, _ = image.Peek(at, int(fault.Address-at)&^(wordSize-1))
	}
	return code, err
}

// word returns instruction i. Past the end it is a nop, which no sequence holds.
func (c machineCode) word(i int) word {
	if len(c) < wordSize*(i+1) {
		return 0
	}
	return word(binary.LittleEndian.Uint32(c[wordSize*i:]))
}

func (c machineCode) startsWith(words ...word) bool {
	for i, w := range words {
		if c.word(i) != w {
			return false
		}
	}
	return true
}

// A sequence is a pool load and the increment after it. Offsets are from tagged pointers.
type sequence struct {
	poolOffset    int64
	elementOffset int64
	words         int
	// saturating marks the first form, whose bug makes it store the same count every time.
	saturating bool
}

// mayBeginSequence is a quick test, which spares a scan the call of matchSequence.
func (w word) mayBeginSequence() bool {
	w &^= immediateField
	return w == opLw.immediate(t0, pp, 0) || w == opLui.immediate(t0, zero, 0)
}

// A finder steps through the counter sequences in machine code. It is no iterator, because that
// would allocate for each of what can be a million functions.
type finder struct {
	code machineCode
	next int // in words

	sequence sequence // the one found last
	offset   int64    // and where it starts
}

func (f *finder) find() bool {
	for i := f.next; i < len(f.code)/wordSize; i++ {
		if !f.code.word(i).mayBeginSequence() {
			continue
		}
		if s, err := matchSequence(f.code[i*wordSize:]); err == nil {
			f.sequence, f.offset, f.next = s, int64(i*wordSize), i+1
			return true
		}
	}
	return false
}

// matchSequence decodes the counter sequence at the start of code.
func matchSequence(code machineCode) (sequence, error) {
	poolOffset, words := matchPoolLoad(code)
	if words == 0 {
		return sequence{}, errNoPoolLoad
	}
	s, err := matchIncrement(code[wordSize*words:])
	s.poolOffset, s.words = poolOffset, words+s.words
	return s, err
}

// matchPoolLoad returns a length of 0 if there is no match.
func matchPoolLoad(code machineCode) (offset int64, words int) {
	first := code.word(0)
	if first == opLw.immediate(t0, pp, first.unsigned()) {
		return first.signed(), 1
	}
	last := code.word(2)
	if code.startsWith(
		opLui.immediate(t0, zero, first.unsigned()),
		opAddu.registers(t0, t0, pp),
		opLw.immediate(t0, t0, last.unsigned()),
	) {
		// The low half is signed, and the high half carries one to make up for it.
		return first.signed()<<16 + last.signed(), 3
	}
	return 0, 0
}

func matchIncrement(code machineCode) (sequence, error) {
	first := code.word(0)
	if first == opLui.immediate(at, zero, first.unsigned()) {
		return matchFarIncrement(code)
	}
	load, store := opLw.immediate(t1, t0, first.unsigned()), opSw.immediate(t1, t0, first.unsigned())
	switch {
	case code.startsWith(load, opAddiu.immediate(t1, t1, smiOne), store):
		return sequence{elementOffset: first.signed(), words: 3}, nil
	case code.startsWith(load, opAddiu.immediate(t1, t1, 1), store):
		return sequence{words: 3}, errUsageCounter
	case code.startsWith(
		load,
		opAddiu.immediate(t1, zero, smiOne),
		opOr.registers(t2, t1, zero),
		opOr.registers(at, t1, zero),
		opAddu.registers(t1, t1, t2),
		opXor.registers(at, t1, at),
		opXor.registers(t8, t1, t2),
		opAnd.registers(t8, t8, at),
		opBgez.immediate(zero, t8, 4),
		store,
		opLui.immediate(at, zero, 0x7fff),
		opOri.immediate(at, at, 0xfffe),
		opSw.immediate(at, t0, first.unsigned()),
	):
		return sequence{elementOffset: first.signed(), words: 13, saturating: true}, nil
	}
	return sequence{}, errNoIncrement
}

// matchFarIncrement matches the form for elements beyond a 16-bit offset, which builds the
// address twice. Unlike the pool load it joins the halves with ori, so there is no carry.
func matchFarIncrement(code machineCode) (sequence, error) {
	high, low := code.word(0), opOri.immediate(at, at, code.word(1).unsigned())
	add := opAddu.registers(at, t0, at)
	if !code.startsWith(
		high, low, add, opLw.immediate(t1, at, 0),
		opAddiu.immediate(t1, t1, smiOne),
		high, low, add, opSw.immediate(t1, at, 0),
	) {
		return sequence{}, errNoIncrement
	}
	return sequence{elementOffset: high.signed()<<16 | int64(low.unsigned()), words: 9}, nil
}
