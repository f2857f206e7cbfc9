package dart

import (
	"fmt"
	"io"
	"testing"

	"github.com/replay/replay/fixtures/standin"
)

// benchmark opens the core each time, so that it pays for mapping the pages too.
func benchmark(b *testing.B, path string, counters int) {
	b.Helper()
	b.ReportAllocs()
	for b.Loop() {
		image := standin.Open(b, path)
		p, err := Find(image, Options{})
		if err != nil || p.Len() != counters {
			b.Fatalf("want %d counters: %v", counters, err)
		}
		if err := p.WriteTSV(io.Discard); err != nil {
			b.Fatal(err)
		}
		_ = image.Close()
	}
}

func BenchmarkScan(b *testing.B) {
	const size = 1 << 30
	image := standin.Load(b, "dart-1.22")
	image.AddNoise(size)
	b.SetBytes(size)
	benchmark(b, image.Write(b), 23)
}

// The time and the bytes for each counter should not grow with their number.
func BenchmarkCounters(b *testing.B) {
	for _, version := range []string{"1.11.3", "1.22"} {
		for _, shape := range [][2]int{{100, 100}, {1000, 100}, {10_000, 100}, {1, 1_000_000}, {1_000_000, 1}} {
			functions, each := shape[0], shape[1]
			b.Run(fmt.Sprintf("%s/%dx%d", version, functions, each), func(b *testing.B) {
				heap := newBuilder(release(version), 0x10000, functions*(256+each*68))
				for range functions {
					heap.manyCounters(uint32(each))
				}
				benchmark(b, heap.Write(b), functions*each)
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*functions*each), "ns/counter")
			})
		}
	}
}

func (b *builder) manyCounters(n uint32) {
	var words []uint32
	pool, shared := b.pool(n), b.Era == standin.ArrayPerFunction
	if shared {
		b.Put(pool+12, b.array(n)+1)
	}
	for i := range n {
		index, edge := i, uint32(0)
		if shared {
			index, edge = 0, i
		} else {
			b.Put(pool+12+4*i, b.array(1)+1)
		}
		counter := b.Word(pool+12+4*index) + 11 + 4*edge
		b.Put(counter, counter*2654435761>>12<<1)
		words = appendSite(words, index, edge)
	}
	b.function("Shape.area", pool, words)
}
