package core

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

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
			if _, err := Open(t.Context(), writeFile(t, path, data), Options{}); err == nil || !strings.Contains(err.Error(), name+" data is damaged") {
				t.Errorf("damaged: %v", err)
			}
		})
	}
}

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

func TestScratchFile(t *testing.T) {
	useScratchDir(t)
	memory := slices.Concat(noise(1, 3*blockSize+5), make([]byte, 20*blockSize), bytes.Repeat([]byte("abc"), 9*blockSize), noise(2, 77))
	dump := dumpOf(memory)
	for _, consumed := range []int64{0, blockSize, 1 << 40} /* one for each stored form */ {
		im := must(newImage(must(spool(bytes.NewReader(dump), func() int64 { return consumed })), Options{}))
		if got, err := im.Read(0x1000, len(memory)); err != nil || !bytes.Equal(got, memory) {
			t.Errorf("consumed %d: wrong memory, %v", consumed, err)
		}
		must(0, im.Close())
	}
	broken := io.MultiReader(bytes.NewReader(dump), iotest.ErrReader(os.ErrDeadlineExceeded))
	if _, err := spool(broken, func() int64 { return 0 }); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("a failing input gave %v", err)
	}
}

func TestLargeStreamIsCopiedWhole(t *testing.T) {
	useScratchDir(t)
	dump := dumpOf(append(make([]byte, inMemoryLimit), "the end"...))
	var copied bytes.Buffer
	im := must(OpenStream(t.Context(), "pipe", bytes.NewReader(dump), Options{Copy: &copied}))
	defer im.Close()
	wantText(t, im, 0x1000+inMemoryLimit, "the end")
	if !bytes.Equal(copied.Bytes(), dump) {
		t.Error("the copy differs")
	}

	copied.Reset()
	for _, name := range []string{"TMPDIR", "TMP"} {
		t.Setenv(name, os.DevNull+"/absent")
	}
	_, err := readStream(t.Context(), bytes.NewReader(dump), 0, Options{Copy: &copied})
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
		if _, err := readStream(ctx, r, 0, Options{}); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		must(0, w.Close())
	}
}

func TestPlainFileWithoutMapping(t *testing.T) {
	memory := noise(1, 2*blockSize+9)
	dump := dumpOf(memory)
	f := must(os.Open(writeFile(t, t.TempDir()+"/dump", dump)))
	im := must(newImage(must(readInBlocks(f, int64(len(dump)))), Options{}))
	must(0, f.Close())
	defer im.Close()
	wantText(t, im, 0x1000, string(memory))
}

func TestRunsOfEqualBytesInSeveralZstdFrames(t *testing.T) {
	memory := slices.Concat(make([]byte, 3*maxZstdBlock), noise(1, 999), bytes.Repeat([]byte{7}, 3*maxZstdBlock), make([]byte, 2*maxZstdBlock+5))
	dump := dumpOf(memory)
	const skippable = "\x50\x2a\x4d\x18\x02\x00\x00\x00hi"
	// Written by hand: a frame of one run-length block, for the last five zeros.
	const lastFrame = "\x28\xb5\x2f\xfd\x20\x05\x2b\x00\x00\x00"
	data := slices.Concat([]byte(skippable), compress("zstd", dump[:500000]), compress("zstd", dump[500000:len(dump)-5]), []byte(lastFrame))
	if expanded := must(io.ReadAll(&runExpander{source: bufio.NewReader(bytes.NewReader(data))})); len(expanded) < maxZstdBlock {
		t.Errorf("only %d bytes after expanding runs", len(expanded))
	}
	if got, err := openPath(t, writeFile(t, t.TempDir()+"/dump", data), Options{}).Read(0x1000, len(memory)); !bytes.Equal(got, memory) {
		t.Errorf("wrong memory, %v", err)
	}
}

// FuzzRunExpander checks that a stream decodes to the same with and without it.
func FuzzRunExpander(f *testing.F) {
	f.Add([]byte("\x28\xb5\x2f\xfd\x00\x00\x2a\x00\x00\x07\x09\x00\x00a"))
	f.Add(compress("zstd", bytes.Repeat([]byte("abc"), 99)))
	decode := func(r io.Reader) []byte {
		d := must(zstd.NewReader(r, zstd.WithDecoderMaxWindow(1<<20), zstd.WithDecoderConcurrency(1)))
		defer d.Close()
		if b, err := io.ReadAll(io.LimitReader(d, 1<<20)); err == nil {
			return b
		}
		return nil
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		want := decode(bytes.NewReader(data))
		if got := decode(&runExpander{source: bufio.NewReader(bytes.NewReader(data))}); want != nil && !bytes.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
