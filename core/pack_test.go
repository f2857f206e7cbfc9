package core

import (
	"bytes"
	"debug/elf"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// packPlain returns a packed core, uncompressed.
func packPlain(t tester, im *Image) []byte {
	t.Helper()
	parts, _, err := im.packedParts()
	if err != nil {
		t.Fatalf("pack: %v", err)
	}
	return slices.Concat(parts...)
}

// memoryOf reads a core with debug/elf.
func memoryOf(dump []byte) map[Address]byte {
	memory := map[Address]byte{}
	for _, p := range must(elf.NewFile(bytes.NewReader(dump))).Progs {
		if p.Type == elf.PT_LOAD {
			for i, b := range must(io.ReadAll(p.Open())) {
				memory[Address(p.Vaddr).Add(int64(i))] = b
			}
		}
	}
	return memory
}

func TestPackHoldsExactlyWhatWasRead(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const start = pageSize - 300
		d, end := testDump{format: rapid.SampledFrom(formats).Draw(t, "format")}, Address(start)
		for i := range rapid.IntRange(1, 6).Draw(t, "segments") {
			extra := rapid.SampledFrom([]int{0, 0, 9})
			data := noise(byte(i), rapid.IntRange(1, 200).Draw(t, "size"))
			s := testSegment{
				end.Add(int64(extra.Draw(t, "gap"))),
				data,
				uint64(len(data) + extra.Draw(t, "left out")),
				elf.ProgFlag(i),
			}
			d.segments, end = append(d.segments, s), s.start+Address(s.size)
		}
		im, whole, want := openBytes(t, d.bytes(), Options{Record: true}), memoryOf(d.bytes()), map[Address]byte{}
		for range rapid.IntRange(0, 20).Draw(t, "reads") {
			a, n := Address(rapid.IntRange(start-1, int(end)).Draw(t, "at")), rapid.IntRange(0, 150).Draw(t, "n")
			_, _ = im.Peek(a-1, n+2)
			b, _ := im.Read(a, n)
			for i := range b {
				want[a.Add(int64(i))] = whole[a.Add(int64(i))]
			}
		}
		dump := packPlain(t, im)
		if got := memoryOf(dump); !maps.Equal(got, want) {
			t.Fatalf("the pack holds %v, want %v", got, want)
		}
		packed := openBytes(t, dump, Options{Record: true})
		for a := Address(start - 1); a <= end; a++ {
			if b, kept := want[a]; kept {
				wantText(t, packed, a, string([]byte{b}))
			} else if _, held := whole[a]; held {
				wantFault(t, packed, a, 1, a, NotKept)
			} else {
				wantFault(t, packed, a, 1, a, im.absence(a))
			}
		}
		if !bytes.Equal(packPlain(t, packed), dump) {
			t.Fatalf("packing again changed the file")
		}
	})
}

func TestPackKeepsNoSecrets(t *testing.T) {
	for _, f := range formats {
		im := openBytes(t, sampleDump(f).bytes(), Options{Record: true})
		im.Substitute(0x1004, []byte("xxxx"))
		wantText(t, im, 0x1000, "first")
		wantText(t, im, 0x1008, "cond")
		im.SetNote("masked", []byte("1"))
		im.Register(im.Threads[0], "a0", im.Mapped)
		var file bytes.Buffer
		stats := must(im.WritePacked(&file))
		if stats.MemoryBytes != 12 || stats.Runs != 2 || stats.FileSize != int64(file.Len()) {
			t.Errorf("%v: %+v", f, stats)
		}
		packed := openPath(t, writeFile(t, t.TempDir()+"/packed", file.Bytes()), Options{})
		wantText(t, packed, 0x1000, "firstxxxcond")
		for _, secret := range []string{"swordfish", "SECR", "RCES", "0123"} {
			if bytes.Contains(packed.memory.Contents.Whole(), []byte(secret)) {
				t.Errorf("%v: the pack holds %q", f, secret)
			}
		}
		th, note := packed.Threads[0], packed.notes["masked"]
		if !packed.Packed() || packed.PID != 40 || packed.Signal != im.Signal ||
			len(packed.Threads) != 2 || string(note) != "1" ||
			th.ID != 41 || th.PC != 0x77 ||
			th.Registers[slices.Index(packed.RegisterNames(), "a0")] != 0x1002 {
			t.Errorf("%v: pid %d, signal %#v, note %q, thread %+v", f, packed.PID, packed.Signal, note, th)
		}
	}
}

func TestPackKeepsOnlyRegistersThatWereRead(t *testing.T) {
	im := openBytes(t, sampleDump(little64).bytes(), Options{Record: true})
	if value, ok := im.Register(im.Threads[0], "a0", func(Address) bool { return false }); ok || !im.Mapped(0x1002) {
		t.Fatalf("a register that failed its test gave %v", value)
	}
	packed := openBytes(t, packPlain(t, im), Options{})
	if slices.Contains(packed.Threads[0].Registers, 0x1002) {
		t.Error("a register was kept for looking like an address")
	}
}

func TestPackNeedsNoMappedFile(t *testing.T) {
	library, root := testLibrary{format: little64, gnuHash: true, constant: "original"}, t.TempDir()
	writeFile(t, root+"/libtest.so", library.bytes())
	d := library.dump("/libtest.so", 0)
	d.files = append(d.files, fileRange{0x1000, 0x2000, 0, "/customers.db"})
	im := openBytes(t, d.bytes(), Options{Sysroot: root, Record: true})
	want := must(must(im.Module("libtest.so")).Lookup("printf"))
	wantText(t, im, libraryBase+pageSize, "origin")

	dump := packPlain(t, im)
	packed := openBytes(t, dump, Options{})
	if got, err := must(packed.Module("libtest.so")).Lookup("printf"); got != want {
		t.Errorf("Lookup = %v, %v; want %v", got, err, want)
	}
	wantText(t, packed, libraryBase+pageSize, "origin")
	wantFault(t, packed, libraryBase+pageSize, 8, libraryBase+pageSize+6, NotKept)
	if bytes.Contains(dump, []byte("customers")) {
		t.Error("the pack names a file that nothing asked for")
	}
}

func TestPackOfManyRuns(t *testing.T) {
	im := openBytes(t, manySegments(little64, 0x10000).bytes(), Options{Record: true})
	for _, s := range im.Segments() {
		must(im.Read(s.Start, 2))
	}
	packed := openBytes(t, packPlain(t, im), Options{})
	if n := len(packed.Segments()); n != 0x10000 {
		t.Errorf("%d segments", n)
	}
	wantText(t, packed, 0x1000+16*0xffff, "\xff\xff")
}

func TestPackOfAnotherVersionIsRefused(t *testing.T) {
	dump := packPlain(t, openBytes(t, sampleDump(little64).bytes(), Options{Record: true}))
	dump[bytes.Index(dump, []byte("REPLAY"))+8] = 99
	if _, err := tryBytes(dump, Options{}); err == nil || !strings.Contains(err.Error(), "newer replay") {
		t.Errorf("got %v", err)
	}
}

func TestUnrecordedViewLeavesNoTrace(t *testing.T) {
	im := openBytes(t, testLibrary{format: little64}.dump("/libtest.so", 2*pageSize).bytes(), Options{Record: true})
	view := im.Unrecorded()
	want := must(must(view.Module("libtest.so")).Lookup("printf"))
	if !im.Modules()[0].Contains(want) || im.Modules()[0].Contains(libraryBase-1) {
		t.Error("Contains is wrong")
	}
	view.SetNote("name", []byte("value"))
	if stats := must(im.WritePacked(io.Discard)); stats.MemoryBytes != 0 || stats.Paths != nil {
		t.Errorf("the view left %+v", stats)
	}

	// Nor may what the view has found keep the image from recording it.
	must(must(im.Module("libtest.so")).Lookup("printf"))
	packed := openBytes(t, packPlain(t, im), Options{})
	got, err := must(packed.Module("libtest.so")).Lookup("printf")
	if note, _ := packed.Note("name"); got != want || string(note) != "value" {
		t.Errorf("Lookup = %v, %v; the note is %q", got, err, note)
	}
}
