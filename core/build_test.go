package core

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/replay/replay/core/internal/spool"
)

// The dumps here are built from debug/elf's structures, for the edge cases that
// a real crash does not produce on demand.

type format struct {
	wordSize int
	order    binary.ByteOrder
}

type fileRange struct {
	start, end Address
	offset     uint64
	path       string
}

// Numbers of the ELF ABI and of Linux that debug/elf lacks.
const (
	noteBuildID elf.NType = 3
	noteAuxv    elf.NType = 6
	noteSiginfo elf.NType = 0x53494749
	noteFile    elf.NType = 0x46494c45

	auxLoaderBase = 7
)

var (
	little64 = format{8, binary.LittleEndian}
	formats  = []format{little64, {8, binary.BigEndian}, {4, binary.LittleEndian}, {4, binary.BigEndian}}
)

func (f format) String() string { return fmt.Sprint(8*f.wordSize, f.order) }

// encode lays out values, with uint64 and Address as words.
func (f format) encode(values ...any) []byte {
	var b []byte
	for _, v := range values {
		if a, ok := v.(Address); ok {
			v = uint64(a)
		}
		if word, ok := v.(uint64); ok && f.wordSize == 4 {
			v = uint32(word)
		}
		var err error
		if b, err = binary.Append(b, f.order, v); err != nil {
			panic(err)
		}
	}
	return b
}

func (f format) elfHeaders(kind elf.Type, programs []elf.Prog64, sectionOffset int) []byte {
	ident := [elf.EI_NIDENT]byte{0x7f, 'E', 'L', 'F', byte(f.wordSize / 4), 1, 1}
	if f.order == binary.BigEndian {
		ident[elf.EI_DATA] = 2
	}
	count := uint16(min(len(programs), 0xffff))
	if f.wordSize == 8 {
		return f.encode(elf.Header64{
			Ident: ident, Type: uint16(kind), Machine: uint16(elf.EM_MIPS), Version: 1,
			Phoff: 64, Shoff: uint64(sectionOffset), Phentsize: 56, Phnum: count,
		}, programs)
	}
	b := f.encode(elf.Header32{
		Ident: ident, Type: uint16(kind), Machine: uint16(elf.EM_MIPS), Version: 1,
		Phoff: 52, Shoff: uint32(sectionOffset), Phentsize: 32, Phnum: count,
	})
	for _, p := range programs {
		b = append(
			b,
			f.encode(
				elf.Prog32{
					Type:   p.Type,
					Flags:  p.Flags,
					Off:    uint32(p.Off),
					Vaddr:  uint32(p.Vaddr),
					Filesz: uint32(p.Filesz),
					Memsz:  uint32(p.Memsz),
				},
			)...)
	}
	return b
}

func (f format) testNote(owner string, kind elf.NType, data []byte) []byte {
	pad := func(b []byte) []byte { return append(b, make([]byte, -len(b)&3)...) }
	return f.encode(
		uint32(len(owner)+1),
		uint32(len(data)),
		uint32(kind),
		pad([]byte(owner+"\x00")),
		pad(bytes.Clone(data)),
	)
}

type testSegment struct {
	start Address
	data  []byte
	size  uint64 // 0 for len(data)
	flags elf.ProgFlag
}

type testDump struct {
	format
	segments []testSegment
	files    []fileRange
	notes    []byte
}

// bytes lays the dump out as the kernel does.
func (d testDump) bytes() []byte {
	body := bytes.Clone(d.notes)
	if d.files != nil {
		table, paths := d.encode(uint64(len(d.files)), uint64(pageSize)), ""
		for _, r := range d.files {
			table, paths = append(table, d.encode(r.start, r.end, r.offset/pageSize)...), paths+r.path+"\x00"
		}
		body = append(body, d.testNote("CORE", noteFile, append(table, paths...))...)
	}
	start := len(d.elfHeaders(elf.ET_CORE, make([]elf.Prog64, 1+len(d.segments)), 0))
	programs := []elf.Prog64{{Type: uint32(elf.PT_NOTE), Off: uint64(start), Filesz: uint64(len(body))}}
	for _, s := range d.segments {
		size := uint64(len(s.data))
		programs = append(
			programs,
			elf.Prog64{
				Type:   uint32(elf.PT_LOAD),
				Flags:  uint32(s.flags),
				Off:    uint64(start + len(body)),
				Vaddr:  uint64(s.start),
				Filesz: size,
				Memsz:  max(size, s.size),
			},
		)
		body = append(body, s.data...)
	}
	sectionOffset := 0
	if len(programs) >= 0xffff {
		sectionOffset = start + len(body)
		var section any = elf.Section64{Info: uint32(len(programs))}
		if d.wordSize == 4 {
			section = elf.Section32{Info: uint32(len(programs))}
		}
		body = append(body, d.encode(section)...)
	}
	return append(d.elfHeaders(elf.ET_CORE, programs, sectionOffset), body...)
}

// mipsThread returns an NT_PRSTATUS in which register n holds values[n].
func (f format) mipsThread(id, signal int, values map[int]uint64) []byte {
	status := f.encode(
		[3]uint32{},
		uint16(signal),
		uint16(0),
		uint64(0),
		uint64(0),
		[4]uint32{uint32(id)},
		make([]byte, 8*f.wordSize),
	)
	for i := range 45 {
		if f.wordSize == 4 {
			i -= 6
		}
		status = append(status, f.encode(values[i])...)
	}
	return f.testNote("CORE", elf.NT_PRSTATUS, append(status, f.encode(uint64(0))...))
}

// A testLibrary has three pages: headers and symbols, constants, and data.
type testLibrary struct {
	format
	gnuHash  bool
	buildID  string
	constant string // at the start of the second page
	codeSize uint64 // what another build changes in the dynamic section
}

const (
	libraryBase Address = 0x40000000
	answerAt            = 2*pageSize + 0x200
)

func (l testLibrary) bytes() []byte {
	const noteAt, hashAt, symbolsAt, namesAt = 0x200, 0x300, 0x400, 0x500
	file := make([]byte, 3*pageSize)
	var note []byte
	if l.buildID != "" {
		note = l.testNote("GNU", noteBuildID, []byte(l.buildID))
	}
	hashTag, hash := elf.DT_HASH, l.encode([]uint32{1, 3, 2, 0, 0, 1})
	if l.gnuHash {
		const printfHash, exitHash = 0x156b2bb8, 0x7c967e3f // as ld computes them
		hashTag, hash = elf.DT_GNU_HASH, l.encode([]uint32{1, 1, 1, 0}, uint64(0), []uint32{1, printfHash, exitHash})
	}
	symbols := l.encode([]elf.Sym64{{}, {Name: 1, Shndx: 1, Value: answerAt, Size: 4}, {Name: 8}})
	if l.wordSize == 4 {
		symbols = l.encode([]elf.Sym32{{}, {Name: 1, Shndx: 1, Value: answerAt, Size: 4}, {Name: 8}})
	}
	dynamic := l.encode(
		uint64(hashTag),
		uint64(hashAt),
		uint64(elf.DT_SYMTAB),
		uint64(symbolsAt),
		uint64(elf.DT_STRTAB),
		uint64(namesAt),
		uint64(elf.DT_SONAME),
		uint64(13),
		uint64(elf.DT_FINI),
		l.codeSize,
		uint64(0),
		uint64(0),
	)
	program := func(kind elf.ProgType, flags elf.ProgFlag, at uint64, size int) elf.Prog64 {
		return elf.Prog64{
			Type:   uint32(kind),
			Flags:  uint32(flags),
			Off:    at,
			Vaddr:  at,
			Filesz: uint64(size),
			Memsz:  uint64(size),
		}
	}
	for at, part := range map[int][]byte{
		0: l.elfHeaders(elf.ET_DYN, []elf.Prog64{
			program(elf.PT_LOAD, elf.PF_R, 0, 2*pageSize),
			program(elf.PT_LOAD, elf.PF_R|elf.PF_W, 2*pageSize, pageSize),
			program(elf.PT_DYNAMIC, elf.PF_R, 2*pageSize, len(dynamic)),
			program(elf.PT_NOTE, elf.PF_R, noteAt, len(note)),
		}, 0),
		noteAt: note, hashAt: hash, symbolsAt: symbols, namesAt: []byte("\x00printf\x00exit\x00libtest.so\x00"),
		pageSize: []byte(l.constant), 2 * pageSize: dynamic,
	} {
		copy(file[at:], part)
	}
	return file
}

// dump maps the library from path, and holds that many of its read-only bytes.
func (l testLibrary) dump(path string, held int) testDump {
	file := l.bytes()
	return testDump{
		format: l.format,
		segments: []testSegment{
			{libraryBase, file[:held], 2 * pageSize, elf.PF_R},
			{libraryBase + 2*pageSize, file[2*pageSize:], 0, elf.PF_R | elf.PF_W},
		},
		files: []fileRange{
			{libraryBase, libraryBase + 2*pageSize, 0, path},
			{libraryBase + 2*pageSize, libraryBase + 3*pageSize, 2 * pageSize, path},
		},
	}
}

// A tester is a testing.TB or a rapid.T.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Errorf(format string, args ...any)
	Cleanup(func())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func tryBytes(dump []byte, opts Options) (*Image, error) {
	return openContents("dump", spool.InMemory(dump), opts)
}

func openBytes(t tester, dump []byte, opts Options) *Image {
	t.Helper()
	im, err := tryBytes(dump, opts)
	if err != nil {
		t.Fatalf("open: %v", err)
	}
	t.Cleanup(func() { _ = im.Close() })
	return im
}

func openPath(t *testing.T, path string, opts Options) *Image {
	t.Helper()
	im, err := Open(t.Context(), path, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = im.Close() })
	return im
}

func writeFile(t testing.TB, path string, data []byte) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantText(t tester, im *Image, a Address, want string) {
	t.Helper()
	if got, err := im.Read(a, len(want)); err != nil || string(got) != want {
		t.Errorf("Read(%v) = %q, %v; want %q", a, got, err, want)
	}
}

func wantFault(t tester, im *Image, a Address, n int, at Address, reason Reason) {
	t.Helper()
	_, err := im.Read(a, n)
	if fault, ok := errors.AsType[*Fault](err); !ok || fault.Address != at || fault.Reason != reason {
		t.Errorf("Read(%v, %d): %v; want a fault at %v: %v", a, n, err, at, reason)
	}
}
