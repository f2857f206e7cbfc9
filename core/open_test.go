package core

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"
)

func compressors() map[string]func(io.Writer) io.WriteCloser {
	return map[string]func(io.Writer) io.WriteCloser{
		"zstd": func(w io.Writer) io.WriteCloser { return must(zstd.NewWriter(w)) },
		"gzip": func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) },
		"xz":   func(w io.Writer) io.WriteCloser { return must(xz.NewWriter(w)) },
		"lz4": func(w io.Writer) io.WriteCloser {
			z := lz4.NewWriter(w)
			_ = z.Apply(lz4.BlockSizeOption(lz4.Block64Kb))
			return z
		},
	}
}

func compress(name string, data []byte) []byte {
	var b bytes.Buffer
	w := compressors()[name](&b)
	must(w.Write(data))
	must(0, w.Close())
	return b.Bytes()
}

func dumpOf(memory []byte) []byte {
	return testDump{format: little64, segments: []testSegment{{start: 0x1000, data: memory}}}.bytes()
}

func TestCompressedDumps(t *testing.T) {
	memory := noise(1, 300<<10)
	for name := range compressors() {
		t.Run(name, func(t *testing.T) {
			data, path := compress(name, dumpOf(memory)), t.TempDir()+"/dump"
			var done, total int64
			im := openPath(t, writeFile(t, path, data), Options{Progress: func(d, all int64) { done, total = d, all }})
			wantText(t, im, 0x1000, string(memory))
			if size := int64(len(data)); done != size || total != size {
				t.Errorf("progress ended at %d of %d, want %d", done, total, size)
			}

			im = openPath(t, writeFile(t, path, data[:len(data)*2/3]), Options{})
			held := im.Segments()[0].Present
			if held < 100<<10 || held+im.MissingBytes() != int64(len(memory)) {
				t.Fatalf("cut: %d bytes held and %d missing", held, im.MissingBytes())
			}
			wantText(t, im, 0x1000, string(memory[:held]))
			wantFault(t, im, 0x1000, len(memory), Address(0x1000+held), CutShort)

			data[len(data)/2]++
			_, err := Open(t.Context(), writeFile(t, path, data), Options{})
			if err == nil || !strings.Contains(err.Error(), name+" data is damaged") {
				t.Errorf("damaged: %v", err)
			}
		})
	}
}

func TestUnusualButValidCompression(t *testing.T) {
	memory := noise(2, 5000)
	dump, skippable := dumpOf(memory), []byte("\x5a\x2a\x4d\x18\x03\x00\x00\x00abc")
	members := slices.Concat(compress("gzip", dump[:99]), compress("gzip", dump[99:]))
	for name, data := range map[string][]byte{
		"gzip members, padded":        slices.Concat(members, make([]byte, 512)),
		"lz4 after a skippable frame": slices.Concat(skippable, compress("lz4", dump)),
		"zstd after two such frames":  slices.Concat(skippable, skippable, compress("zstd", dump)),
	} {
		t.Run(name, func(t *testing.T) {
			wantText(t, openPath(t, writeFile(t, t.TempDir()+"/dump", data), Options{}), 0x1000, string(memory))
			if !IsCompressed(data) {
				t.Error("it is not taken for compressed")
			}
		})
	}
}

// The files are what xz makes of a call instruction, with --x86 and with --arm64.
func TestXZFilters(t *testing.T) {
	decode := func(name string) ([]byte, error) {
		r := Decompress(t.Context(), bytes.NewReader(must(os.ReadFile("testdata/"+name))))
		defer r.Close()
		return io.ReadAll(r)
	}
	if got, err := decode("x86.xz"); err != nil || string(got) != "call \xe8\x10\x00\x00\x00 and return" {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := decode("arm64.xz"); err == nil || !strings.Contains(err.Error(), "not supported") {
		t.Errorf("an unknown filter gave %v", err)
	}
}

// largeStream is more than is held in memory.
const largeStream = 24 << 20

// useScratchDir makes the test fail if it leaves a scratch file.
func useScratchDir(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	t.Cleanup(func() {
		if left := must(os.ReadDir(dir)); len(left) > 0 {
			t.Errorf("left behind: %v", left)
		}
	})
}

func TestLargeStreamIsCopiedWhole(t *testing.T) {
	useScratchDir(t)
	dump := dumpOf(append(make([]byte, largeStream), "the end"...))
	var copied bytes.Buffer
	im := must(OpenStream(t.Context(), "pipe", bytes.NewReader(dump), Options{Copy: &copied}))
	defer im.Close()
	wantText(t, im, 0x1000+largeStream, "the end")
	if !bytes.Equal(copied.Bytes(), dump) {
		t.Error("the copy differs")
	}

	copied.Reset()
	for _, name := range []string{"TMPDIR", "TMP"} {
		t.Setenv(name, os.DevNull+"/absent")
	}
	_, err := OpenStream(t.Context(), "pipe", bytes.NewReader(dump), Options{Copy: &copied})
	if err == nil || !strings.Contains(err.Error(), "TMPDIR") || !bytes.Equal(copied.Bytes(), dump) {
		t.Errorf("without scratch space: %v, and %d of %d bytes copied", err, copied.Len(), len(dump))
	}
}

func TestInterruptEndsReadFromSilentPipe(t *testing.T) {
	dump := dumpOf(noise(1, 300<<10))
	for _, data := range [][]byte{dump, compress("zstd", dump)} {
		r, w := io.Pipe()
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			_, _ = w.Write(data[:len(data)/2])
			cancel()
		}()
		if _, err := OpenStream(ctx, "pipe", r, Options{}); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		must(0, w.Close())
	}
}
