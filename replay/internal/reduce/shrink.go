package reduce

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/replay/replay/replay/internal/casefile"
)

// A shrinker removes parts of a case for as long as it keeps its crash.
type shrinker struct {
	best     subset
	workers  int
	crashes  func(context.Context, *casefile.Case) (bool, error)
	progress func(kind partKind, left int)

	// needed holds the parts that could not go alone, with the size of best.gone at the time.
	// Any later removal may have freed them.
	needed map[part]int
}

// shrink ends when no single part can go. On an error, best is still the best so far.
func (s *shrinker) shrink(ctx context.Context) error {
	s.needed = map[part]int{}
	for _, kind := range s.best.kinds() {
		// What one group loses may take much of the next with it, so each is cut up before the next is tried.
		for _, group := range s.best.groups(kind, s.best.gone) {
			if err := s.removeChunks(ctx, [][]part{group}); err != nil {
				return err
			}
		}
	}
	for {
		var doubtful [][]part
		for _, kind := range s.best.kinds() {
			for _, p := range s.best.parts(kind) {
				if at, ok := s.needed[p]; !ok || at != len(s.best.gone) {
					doubtful = append(doubtful, []part{p})
				}
			}
		}
		if doubtful == nil {
			return nil
		}
		if err := s.removeChunks(ctx, doubtful); err != nil {
			return err
		}
	}
}

// removeChunks tries to remove each chunk, and then each half of one that has to stay.
func (s *shrinker) removeChunks(ctx context.Context, queue [][]part) error {
	for {
		left := removed{}
		for _, kind := range s.best.kinds() {
			for _, p := range s.best.parts(kind) {
				left[p] = true
			}
		}
		var batch [][]part
		for ; len(queue) > 0 && len(batch) < s.workers; queue = queue[1:] {
			chunk := slices.DeleteFunc(slices.Clone(queue[0]), func(p part) bool { return !left[p] })
			if len(chunk) > 0 {
				batch = append(batch, chunk)
			}
		}
		if batch == nil {
			return nil
		}
		kind, before := batch[0][0].kind, s.best
		s.progress(kind, len(before.parts(kind)))
		removable, err := inParallel(ctx, s.workers, batch, func(ctx context.Context, chunk []part) (bool, error) {
			return s.crashes(ctx, before.without(chunk).left())
		})
		if err != nil {
			return err
		}
		for i, chunk := range batch {
			switch {
			case removable[i] && len(s.best.gone) == len(before.gone):
				s.best = before.without(chunk)
			case removable[i]: // but perhaps not together with the one just removed
				queue = slices.Insert(queue, 0, chunk)
			case len(chunk) == 1:
				s.needed[chunk[0]] = len(before.gone)
			default:
				queue = append(queue, chunk[:len(chunk)/2], chunk[len(chunk)/2:])
			}
		}
	}
}

// inParallel puts a question about each item.
func inParallel[T any](
	ctx context.Context, workers int, items []T, ask func(context.Context, T) (bool, error),
) ([]bool, error) {
	answers := make([]bool, len(items))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for i, item := range items {
		group.Go(func() (err error) {
			answers[i], err = ask(ctx, item)
			return err
		})
	}
	return answers, group.Wait()
}
