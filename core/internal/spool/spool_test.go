package spool

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/zstd"

	"github.com/replay/replay/core/internal/source"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func noise(seed byte, n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(b)
	return b
}

func zstdOf(data []byte) []byte { return must(zstd.NewWriter(nil)).EncodeAll(data, nil) }

func fileOf(t testing.TB, data []byte) *os.File {
	f := must(os.Create(t.TempDir() + "/dump"))
	t.Cleanup(func() { _ = f.Close() })
	must(f.WriteAt(data, 0))
	return f
}

func wantContents(t *testing.T, c source.Contents, want []byte) {
	t.Helper()
	if got, err := source.HeldBytes(c, 0, uint64(c.Size())); err != nil || !bytes.Equal(got, want) {
		t.Errorf("wrong contents: %d bytes for %d, %v", len(got), len(want), err)
	}
	must(0, c.Close())
}

func TestScratchFile(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	data := slices.Concat(
		noise(1, 3*blockSize+5), make([]byte, 20*blockSize), bytes.Repeat([]byte("abc"), 9*blockSize), noise(2, 77))
	for _, consumed := range []int64{0, blockSize, 1 << 40} /* one for each stored form */ {
		wantContents(t, must(spool(bytes.NewReader(data), func() int64 { return consumed })), data)
	}
	broken := io.MultiReader(bytes.NewReader(data), iotest.ErrReader(os.ErrDeadlineExceeded))
	if _, err := spool(broken, func() int64 { return 0 }); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("a failing input gave %v", err)
	}
	if left := must(os.ReadDir(dir)); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestPlainFileWithoutMapping(t *testing.T) {
	data := noise(1, 2*blockSize+9)
	f := fileOf(t, data)
	c := must(readInBlocks(f, int64(len(data))))
	must(0, f.Close())
	wantContents(t, c, data)
}

func TestRunsOfEqualBytesInSeveralZstdFrames(t *testing.T) {
	plain := slices.Concat(make([]byte, 3*maxZstdBlock), noise(1, 999),
		bytes.Repeat([]byte{7}, 3*maxZstdBlock), make([]byte, 2*maxZstdBlock+5))
	const skippable = "\x50\x2a\x4d\x18\x02\x00\x00\x00hi"
	// Written by hand: a frame of one run-length block, for the last five zeros.
	const lastFrame = "\x28\xb5\x2f\xfd\x20\x05\x2b\x00\x00\x00"
	data := slices.Concat(
		[]byte(skippable), zstdOf(plain[:500000]), zstdOf(plain[500000:len(plain)-5]), []byte(lastFrame))
	expanded := must(io.ReadAll(&runExpander{source: bufio.NewReader(bytes.NewReader(data))}))
	if len(expanded) < maxZstdBlock {
		t.Errorf("only %d bytes after expanding runs", len(expanded))
	}
	anything := Options{Accept: func([]byte) error { return nil }}
	wantContents(t, must(ReadStream(t.Context(), bytes.NewReader(data), 0, anything)), plain)
}

func TestManyZstdFramesDecodeAsOneStreamWould(t *testing.T) {
	var frames, plain []byte
	for i := range 24 {
		pairs := bytes.Repeat([]byte{byte(i), 1}, leastBatch/8)
		part := slices.Concat(noise(byte(i), 999*i), pairs, make([]byte, 1<<18))
		frames, plain = append(frames, zstdOf(part)...), append(plain, part...)
	}
	if !new(batch).fill(bufio.NewReader(bytes.NewReader(frames))) {
		t.Fatal("the frames make no batch")
	}
	huge := make([]byte, mostBatch+1)
	damaged := bytes.Clone(frames)
	damaged[len(damaged)/2]++
	anything := Options{Accept: func([]byte) error { return nil }}
	read := func(data []byte) (source.Contents, error) {
		return ReadStream(t.Context(), bytes.NewReader(data), 0, anything)
	}

	wantContents(t, must(read(frames)), plain)
	wantContents(t, must(read(slices.Concat(frames, zstdOf(huge), frames))), slices.Concat(plain, huge, plain))
	cut := frames[:len(frames)*2/3]
	saved, _ := io.ReadAll(must(decodeZstdStream(bufio.NewReader(bytes.NewReader(cut)), onDemand)))
	wantContents(t, must(read(cut)), saved)
	if _, err := read(damaged); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("a damaged frame gave %v", err)
	}
	refusing := Options{Accept: func([]byte) error { return os.ErrInvalid }}
	if _, err := ReadStream(t.Context(), bytes.NewReader(frames), 0, refusing); !errors.Is(err, os.ErrInvalid) {
		t.Errorf("a refused start gave %v", err)
	}
}

// FuzzFrameDecoder checks that a stream decodes to the same in batches, after frames that nearly fill one.
func FuzzFrameDecoder(f *testing.F) {
	f.Add(slices.Concat(zstdOf(noise(1, 99)), zstdOf([]byte("abc"))))
	before := zstdOf(make([]byte, leastBatch-1))
	f.Fuzz(func(t *testing.T, data []byte) {
		decode := func(p pace) ([]byte, error) {
			d := must(openZstd(bufio.NewReader(bytes.NewReader(slices.Concat(before, data))), p))
			defer d.Close()
			return io.ReadAll(io.LimitReader(d, 2*leastBatch))
		}
		want, wantErr := decode(onDemand)
		if got, err := decode(ahead); wantErr == nil && (err != nil || !bytes.Equal(got, want)) {
			t.Errorf("got %d bytes and %v, want %d", len(got), err, len(want))
		}
	})
}

// FuzzRunExpander checks that a stream decodes to the same with and without it.
func FuzzRunExpander(f *testing.F) {
	f.Add([]byte("\x28\xb5\x2f\xfd\x00\x00\x2a\x00\x00\x07\x09\x00\x00a"))
	f.Add(zstdOf(bytes.Repeat([]byte("abc"), 99)))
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
		got := decode(&runExpander{source: bufio.NewReader(bytes.NewReader(data))})
		if want != nil && !bytes.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
