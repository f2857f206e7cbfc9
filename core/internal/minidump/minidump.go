// Package minidump reads a Windows minidump, as Microsoft's minidumpapiset.h lays it out.
package minidump

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/replay/replay/core/internal/source"
)

const (
	magic      = "MDMP"
	version    = 0xa793 // the upper half of the field is the writer's own
	headerSize = 32
	maxStreams = 1 << 16
)

// A streamType is a MINIDUMP_STREAM_TYPE.
type streamType uint32

const (
	threadListStream     streamType = 3
	moduleListStream     streamType = 4
	memoryListStream     streamType = 5
	exceptionStream      streamType = 6
	systemInfoStream     streamType = 7
	memory64ListStream   streamType = 9
	miscInfoStream       streamType = 15
	memoryInfoListStream streamType = 16
	threadNamesStream    streamType = 24
)

var errCut = errors.New("the minidump is cut short before its memory begins; check free space, and dump again")

func damaged(what string) error {
	return errors.New("the minidump is damaged (" + what + "); copy it again, in binary mode")
}

// Is reports whether a file that starts with these bytes is a minidump.
func Is(start []byte) bool { return bytes.HasPrefix(start, []byte(magic)) }

// A record is a structure of the file, all of which are little-endian.
type record []byte

func (r record) u16(at int) uint16 { return binary.LittleEndian.Uint16(r[at:]) }
func (r record) u32(at int) uint32 { return binary.LittleEndian.Uint32(r[at:]) }
func (r record) u64(at int) uint64 { return binary.LittleEndian.Uint64(r[at:]) }

// A location is a MINIDUMP_LOCATION_DESCRIPTOR: a range of the file.
type location struct{ size, offset uint64 }

func (r record) location(at int) location {
	return location{size: uint64(r.u32(at)), offset: uint64(r.u32(at + 4))}
}

type parser struct {
	contents source.Contents
	streams  map[streamType]location
	process  *source.Process
	context  []slot
	textSize int   // of all strings so far
	err      error // the first failure to read the file
}

// Parse reads the directory of a minidump, and the streams that describe the process.
func Parse(c source.Contents) (*source.Process, error) {
	p := &parser{contents: c, streams: map[streamType]location{}, process: &source.Process{OS: source.Windows}}
	err := p.parse()
	if p.err != nil {
		err = p.err // it explains whatever seemed to be missing
	}
	if err != nil {
		return nil, err
	}
	return p.process, nil
}

func (p *parser) parse() error {
	for _, step := range []func() error{p.directory, p.system, p.memory, p.modules, p.threads} {
		if err := step(); err != nil {
			return err
		}
	}
	const processIDIsValid = 1
	if misc := p.stream(miscInfoStream, 12); misc != nil && misc.u32(4)&processIDIsValid != 0 {
		p.process.PID = int(misc.u32(8))
	}
	for _, l := range p.streams {
		p.process.Memory.Expect(l.offset, l.size)
	}
	return nil
}

// held returns as much of a range of the file as there is.
func (p *parser) held(l location) record {
	b, err := source.HeldBytes(p.contents, l.offset, l.size)
	if p.err == nil {
		p.err = err
	}
	return b
}

// first returns the first n bytes of a range, or nil if it or the file is too short.
func (p *parser) first(l location, n int) record {
	if b := p.held(location{offset: l.offset, size: min(l.size, uint64(n))}); len(b) == n {
		return b
	}
	return nil
}

func (p *parser) stream(t streamType, n int) record { return p.first(p.streams[t], n) }

func (p *parser) directory() error {
	const entrySize = 12
	header := p.first(location{size: headerSize}, headerSize)
	if header == nil {
		return errCut
	}
	if header.u16(4) != version {
		return damaged(fmt.Sprintf("unknown version %#x", header.u16(4)))
	}
	count := header.u32(8)
	if count > maxStreams {
		return damaged(fmt.Sprintf("it claims %d streams", count))
	}
	whole := location{offset: uint64(header.u32(12)), size: uint64(count) * entrySize}
	entries := p.held(whole)
	if uint64(len(entries)) < whole.size {
		return errCut
	}
	for ; len(entries) > 0; entries = entries[entrySize:] {
		// Type 0 marks a spare entry, and the types above these are of no use here.
		t := streamType(entries.u32(0))
		if _, repeated := p.streams[t]; t != 0 && t <= threadNamesStream && !repeated {
			p.streams[t] = entries.location(4)
		}
	}
	return nil
}

func (p *parser) system() error {
	// The values of PROCESSOR_ARCHITECTURE, and VER_PLATFORM_WIN32_NT.
	const intel, amd64, arm64, windowsNT = 0, 9, 12, 2
	if _, listed := p.streams[systemInfoStream]; !listed {
		return damaged("it does not say what system wrote it, as if its writer was stopped")
	}
	info := p.stream(systemInfoStream, 24)
	if info == nil {
		return errCut
	}
	if info.u32(20) != windowsNT {
		return errors.New("it is a minidump of a system other than Windows, as Breakpad and Crashpad write; " +
			"give a core dump, or open it with `minidump-stackwalk`")
	}
	process := p.process
	process.Order, process.WordSize = binary.LittleEndian, 8
	switch info.u16(0) {
	case amd64:
		process.Machine = elf.EM_X86_64
	case arm64:
		process.Machine = elf.EM_AARCH64
	case intel:
		process.Machine, process.WordSize = elf.EM_386, 4
	default:
		return fmt.Errorf("it is a minidump of processor type %d; only x64, x86 and ARM64 are read", info.u16(0))
	}
	p.context = contextSlots(process.Machine)
	return nil
}

// entries returns count records of one size that start skip bytes into a stream, or as many as the file has.
func (p *parser) entries(t streamType, skip, count, size uint64) ([]record, error) {
	l := p.streams[t]
	if count > source.MaxSegments || skip+count*size > l.size {
		return nil, damaged(fmt.Sprintf("stream %d has no room for its %d entries", t, count))
	}
	b := p.held(location{offset: l.offset + skip, size: count * size})
	all := make([]record, uint64(len(b))/size)
	for i := range all {
		all[i] = b[uint64(i)*size:][:size]
	}
	return all, nil
}

// list returns the entries of a stream that starts with a 32-bit count.
func (p *parser) list(t streamType, size uint64) ([]record, error) {
	head := p.stream(t, 4)
	if head == nil {
		return nil, nil
	}
	count, skip := uint64(head.u32(0)), uint64(4)
	if p.streams[t].size == 8+count*size { // some writers align the entries
		skip = 8
	}
	return p.entries(t, skip, count, size)
}
