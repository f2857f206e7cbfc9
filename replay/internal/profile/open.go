package profile

import (
	"bufio"
	"context"
	"fmt"
	"os"

	"github.com/replay/replay/core"
	"github.com/replay/replay/replay"
)

// Open reads a replay file or opens a core, whichever is at path, or on standard input for "-".
func Open(ctx context.Context, path string, options core.Options) (doc *replay.Document, image *core.Image, err error) {
	file, name := os.Stdin, "standard input"
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return nil, nil, err
		}
		defer func() { _ = file.Close() }()
		name = path
	}
	input := bufio.NewReaderSize(file, 64<<10)
	head, _ := input.Peek(input.Size()) // a short file is no error, and any other comes again
	switch info, statErr := file.Stat(); {
	case replay.Recognize(head):
		if doc, err = replay.Read(input); err == nil {
			err = doc.Newer()
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", name, err)
		}
	case path != "-" && statErr == nil && (info.Mode().IsRegular() || info.IsDir()):
		image, err = core.Open(ctx, path, options)
	default: // what was peeked at cannot be read again
		image, err = core.OpenStream(ctx, name, input, options)
	}
	return doc, image, err
}
