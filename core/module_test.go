package core

import (
	"bytes"
	"debug/elf"
	"errors"
	"math/rand/v2"
	"path/filepath"
	"testing"
)

func TestLookup(t *testing.T) {
	for _, f := range formats {
		for _, gnu := range []bool{false, true} {
			d := testLibrary{format: f, gnuHash: gnu}.dump("/opt/libtest.so (deleted)", 2*pageSize)
			noFileNote := d
			noFileNote.files = nil
			for _, d := range []testDump{d, noFileNote} {
				im := openBytes(t, d.bytes(), Options{})
				m := must(im.Module("libtest.so"))
				if s, err := m.Symbol("printf"); err != nil || s.Address != libraryBase+answerAt || s.Size != 4 {
					t.Errorf("%v, GNU %v: %+v, %v", f, gnu, s, err)
				}
				for _, name := range []string{"exit" /* undefined */, "print"} {
					if _, err := m.Lookup(name); !errors.Is(err, ErrNoSymbol) {
						t.Errorf("%v, GNU %v: Lookup(%s): %v", f, gnu, name, err)
					}
				}
				if im.ModuleAt(libraryBase+answerAt) != m || im.ModuleAt(libraryBase+3*pageSize) != nil {
					t.Error("ModuleAt is wrong")
				}
				if _, err := im.Module("test.so"); !errors.Is(err, ErrNoModule) {
					t.Errorf("Module: %v", err)
				}
			}
		}
	}
}

func TestMappedFileMustBeTheSameBuild(t *testing.T) {
	plain := testLibrary{format: little64, constant: "original", codeSize: 100}
	vary := func(l testLibrary, change func(*testLibrary)) testLibrary { change(&l); return l }
	identified := vary(plain, func(l *testLibrary) { l.buildID = "one" })
	stripped := plain.bytes()
	stripped[41] = 7 // e_shoff
	for _, c := range []struct {
		name   string
		loaded testLibrary
		held   int
		onDisk []byte
		want   Reason
	}{
		{"same id", identified, pageSize, identified.bytes(), 0},
		{
			"other id",
			identified,
			pageSize, vary(identified, func(l *testLibrary) { l.buildID = "two" }).bytes(), FileDiffers,
		},
		{"same first page", plain, pageSize, plain.bytes(), 0},
		{"stripped", plain, pageSize, stripped, 0},
		{
			"other first page",
			plain,
			pageSize, vary(plain, func(l *testLibrary) { l.gnuHash = true }).bytes(), FileDiffers,
		},
		{"same dynamic section", plain, 0, plain.bytes(), 0},
		{"other dynamic section", plain, 0, vary(plain, func(l *testLibrary) { l.codeSize++ }).bytes(), FileDiffers},
		{"other machine", plain, 0, testLibrary{format: formats[2]}.bytes(), FileDiffers},
		{"not ELF", plain, pageSize, []byte("#!/bin/sh"), FileDiffers},
		{"absent", plain, pageSize, nil, FileMissing},
	} {
		t.Run(c.name, func(t *testing.T) {
			root := t.TempDir()
			if c.onDisk != nil {
				writeFile(t, root+"/container/libtest.so", c.onDisk)
			}
			im := openBytes(t, c.loaded.dump("/container/libtest.so", c.held).bytes(), Options{Sysroot: root})
			if c.want == 0 {
				wantText(t, im, libraryBase+pageSize-1, "\x00original")
			} else {
				wantFault(t, im, libraryBase+pageSize, 1, libraryBase+pageSize, c.want)
			}
		})
	}
}

func TestLocateGoesOnPastAnotherBuild(t *testing.T) {
	library, dir := testLibrary{format: little64, constant: "original"}, t.TempDir()
	places := []string{
		dir,
		writeFile(t, dir+"/a", testLibrary{format: little64, codeSize: 1}.bytes()),
		writeFile(t, dir+"/b", library.bytes()),
	}
	im := openBytes(
		t,
		library.dump("/gone/libtest.so", 0).bytes(),
		Options{Locate: func(string) []string { return places }},
	)
	wantText(t, im, libraryBase+pageSize, "original")
}

func TestWritableDataNeverComesFromTheFile(t *testing.T) {
	library, root := testLibrary{format: little64}, t.TempDir()
	writeFile(t, root+"/libtest.so", library.bytes())
	d := library.dump("/libtest.so", pageSize)
	d.segments[1] = testSegment{libraryBase + 2*pageSize, nil, pageSize, elf.PF_R} // as after relocation
	wantFault(
		t,
		openBytes(t, d.bytes(), Options{Sysroot: root}),
		libraryBase+answerAt,
		4,
		libraryBase+answerAt,
		LeftOut,
	)
}

func TestSysrootCannotBeLeft(t *testing.T) {
	library, dir := testLibrary{format: little64}, t.TempDir()
	writeFile(t, dir+"/outside.so", library.bytes())
	im := openBytes(t, library.dump("../outside.so", 0).bytes(), Options{Sysroot: filepath.Join(dir, "root")})
	wantFault(t, im, libraryBase, 1, libraryBase, FileMissing)
}

func noise(seed byte, n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(b)
	return b
}

func TestMappedDataFile(t *testing.T) {
	file, root := noise(1, 2*pageSize), t.TempDir()
	writeFile(t, root+"/classes.jsa", file)
	changed := bytes.Clone(file[:pageSize])
	copy(changed, "a few words that the process wrote")
	for want, held := range map[Reason][]byte{0: changed, FileDiffers: noise(2, pageSize), FileUnproven: nil} {
		im := openBytes(t, testDump{
			format: little64,
			segments: []testSegment{
				{0x10000, held, pageSize, elf.PF_R | elf.PF_W},
			}, // gcore has no segment for the rest
			files: []fileRange{{0x10000, 0x12000, 0, "/classes.jsa"}},
		}.bytes(), Options{Sysroot: root})
		if want == 0 {
			wantText(t, im, 0x11000, string(file[pageSize:]))
		} else {
			wantFault(t, im, 0x11000, 1, 0x11000, want)
		}
	}
}

func TestProgramHeadersMovedByPatchelf(t *testing.T) {
	const movedTo, fileOffset = libraryBase + 3*pageSize, 9 * pageSize
	d := testLibrary{format: little64}.dump("/libtest.so", 2*pageSize)
	start := d.segments[0].data
	d.segments = append(d.segments, testSegment{movedTo, bytes.Clone(start[64:0x200]), pageSize, elf.PF_R | elf.PF_W})
	d.files = append(d.files, fileRange{movedTo, movedTo + pageSize, fileOffset, "/libtest.so"})
	clear(start[64:0x200])
	d.order.PutUint64(start[32:], fileOffset)
	if a, err := must(
		openBytes(t, d.bytes(), Options{}).Module("libtest.so"),
	).Lookup("printf"); a != libraryBase+answerAt {
		t.Errorf("got %v, %v", a, err)
	}
}

func TestFileMappedTwice(t *testing.T) {
	d := sampleDump(little64)
	d.files = []fileRange{
		{0x10000, 0x11000, 0, "/lib.so"}, // read as data
		{0x20000, 0x21000, 0, "/lib.so"}, {0x21000, 0x30000, 0x1000, "/lib.so"}, {0x30000, 0x31000, 0, "/lib.so"},
	}
	im := openBytes(t, d.bytes(), Options{})
	if m := must(im.Module("lib.so")); m.Base != 0x20000 || im.ModuleAt(0x30000) != m || im.ModuleAt(0x10000) == m {
		t.Errorf("the library is at %v, of %d modules", m.Base, len(im.Modules()))
	}
}

// qemu writes no NT_FILE, and leaves out the segment that holds a library's headers.
func TestModulesFromTheLinkMap(t *testing.T) {
	const loader, program, entry, name Address = 0x10000, 0x10100, 0x10200, 0x10300
	for _, f := range formats {
		library, root := testLibrary{format: f, constant: "original"}, t.TempDir()
		writeFile(t, root+"/lib/libtest.so", library.bytes())
		data := make([]byte, pageSize)
		copy(data[0x40:], f.encode(uint32(1), make([]byte, f.wordSize-4), program, uint64(0), uint64(0), loader))
		copy(data[program-loader:], f.encode(uint64(0), uint64(0), uint64(0), entry))
		copy(data[entry-loader:], f.encode(libraryBase, name, libraryBase+2*pageSize, program /* a cycle */))
		copy(data[name-loader:], "/lib/libtest.so")
		d := library.dump("", 0)
		d.segments = append(d.segments, testSegment{loader, data, 0, elf.PF_R | elf.PF_W})
		d.files, d.notes = nil, f.testNote("CORE", noteAuxv, f.encode(uint64(auxLoaderBase), loader))
		im := openBytes(t, d.bytes(), Options{Sysroot: root})
		if a, err := must(im.Module("libtest.so")).Lookup("printf"); a != libraryBase+answerAt {
			t.Errorf("%v: got %v, %v", f, a, err)
		}
		wantText(t, im, libraryBase+pageSize, "original")
	}
}
