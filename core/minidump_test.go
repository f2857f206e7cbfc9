package core

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/replay/replay/fixtures"
)

const dllBase, dllStamp = 0x7ff8_0000_0000, 0x6512_3456

func sampleDLL(stamp uint32) []byte {
	f := fixtures.Function{Code: []byte("code\x00"), Unwind: []byte{1, 0, 0, 0}}
	functions := map[string]fixtures.Function{"alpha": f, "beta": f, "gamma": f}
	return fixtures.DLL{Stamp: stamp, Functions: functions}.Bytes()
}

func sampleMinidump() fixtures.Minidump {
	const readWrite = 4
	return fixtures.Minidump{
		PID: 4242,
		Memory: []fixtures.Range{
			{Address: 0x10000, Data: []byte("first\x00")}, {Address: dllBase, Data: sampleDLL(dllStamp)},
		},
		Regions: []fixtures.Region{{Address: 0x10000, Size: 0x2000, Protection: readWrite}},
		Modules: []fixtures.Library{
			{Path: `C:\Jäva\bin\JVM.dll`, Base: dllBase, Size: fixtures.DLLSize, Stamp: dllStamp},
		},
		Threads: []fixtures.WindowsThread{{ID: 1, Name: "main"}, {ID: 2, Name: "worker", PC: 0x111, SP: 0x222}},
		Exception: &fixtures.Exception{
			Code: 0xc0000005, Address: 0x2c, Thread: fixtures.WindowsThread{ID: 2, PC: 0x333, SP: 0x444},
		},
	}
}

func TestMinidump(t *testing.T) {
	whole := openBytes(t, sampleMinidump().Bytes(), Options{Record: true})
	check := func(im *Image) {
		want := Signal{Number: 0xc0000005, Name: "EXCEPTION_ACCESS_VIOLATION", Code: Reading, Address: 0x2c}
		if im.OS != Windows || im.Arch != AMD64 || im.PID != 4242 || im.Signal != want || im.Partial {
			t.Errorf("the process is %+v", im)
		}
		if first := im.Threads[0]; len(im.Threads) != 2 || first.PC != 0x333 || first.SP != 0x444 ||
			im.ThreadName(first) != "worker" || im.Threads[1].SP != 0 {
			t.Errorf("the thread of the exception must come first, as it was then: %+v", im.Threads)
		}
		wantText(t, im, 0x10000, "first")
		wantFault(t, im, 0x10006, 8, 0x10006, LeftOut)
		wantFault(t, im, 0x12000, 1, 0x12000, Unmapped)
		library := must(im.Module("jvm.dll"))
		if at, err := library.Lookup("gamma"); at != dllBase+fixtures.DLLCode+2*fixtures.DLLStride {
			t.Errorf("gamma is at %v: %v", at, err)
		}
		if _, err := library.Lookup("delta"); !errors.Is(err, ErrNoSymbol) {
			t.Errorf("a name that is not exported gives %v", err)
		}
	}
	check(whole)
	packed := openBytes(t, packPlain(t, whole), Options{})
	check(packed)
	if name := packed.ThreadName(packed.Threads[1]); name != "" {
		t.Errorf("the packed dump holds the name %q, which nothing asked for", name)
	}

	inBeta := Address(dllBase + fixtures.DLLCode + fixtures.DLLStride + 1)
	found := must(whole.Module("jvm.dll")).FunctionsAt([]Address{inBeta, inBeta + 8})
	if len(found) != 1 || found[inBeta].Name != "beta" {
		t.Errorf("only code within a function may have its name: %v", found)
	}
}

func TestSmallMinidumpTakesItsLibraryFromTheSameBuild(t *testing.T) {
	d := sampleMinidump()
	d.Small, d.Memory, d.Regions = true, d.Memory[:1], nil
	code := Address(dllBase + fixtures.DLLCode)
	open := func(stamp uint32) *Image {
		root := t.TempDir()
		writeFile(t, filepath.Join(root, "Jäva", "bin", "JVM.dll"), sampleDLL(stamp))
		return openBytes(t, d.Bytes(), Options{Sysroot: root, Record: true})
	}
	wantFault(t, open(dllStamp+1), code, 1, code, FileDiffers)
	whole := open(dllStamp)
	wantText(t, whole, code, "code")
	for _, im := range []*Image{whole, openBytes(t, packPlain(t, whole), Options{})} {
		wantFault(t, im, 0x900000, 1, 0x900000, LeftOut) // nothing says that the pointer is damaged
		if !im.Partial {
			t.Error("the dump passes for a full one")
		}
	}
}

func TestCutMinidump(t *testing.T) {
	file := sampleMinidump().Bytes()
	memoryAt := len(file) - fixtures.DLLSize - len("first\x00")
	for size := len("MDMP"); size < len(file); size += 7 {
		im, err := tryBytes(file[:size], Options{})
		switch {
		case err != nil && (size >= memoryAt || !strings.Contains(err.Error(), "cut short")):
			t.Fatalf("cut at %d: %v", size, err)
		case err == nil && im.MissingBytes() == 0:
			t.Fatalf("cut at %d, and nothing is missing", size)
		case size >= memoryAt:
			const last = dllBase + fixtures.DLLSize - 1
			wantFault(t, im, last, 1, last, CutShort)
		}
	}
}

func TestMinidumpOfAnotherSystemIsNamed(t *testing.T) {
	const platformAt = 32 + 12*12 + 20
	file := sampleMinidump().Bytes()
	file[platformAt], file[platformAt+1] = 0x01, 0x82
	if _, err := tryBytes(file, Options{}); err == nil || !strings.Contains(err.Error(), "Breakpad") {
		t.Errorf("a dump of Linux gives %v", err)
	}
}

func FuzzMinidump(f *testing.F) {
	d := sampleMinidump()
	f.Add(d.Bytes())
	d.Small = true
	f.Add(d.Bytes())
	f.Fuzz(func(t *testing.T, dump []byte) { exercise(t, slices.Concat([]byte("MDMP"), dump[min(4, len(dump)):])) })
}
