package extract

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay/internal/casefile"
	"github.com/replay/replay/replay/internal/dalvik"
	"github.com/replay/replay/replay/internal/dart"
)

// extractMobile makes the case of a Dart VM, a Dalvik JIT or both. Finding them takes a scan of
// the whole dump, so it is only for a dump with no JVM, as notJVM says.
func extractMobile(image *core.Image, options Options, notJVM error) (*Result, error) {
	if options.Method != "" || options.CompileID != 0 {
		return nil, notJVM
	}
	r := &Result{Case: &casefile.Case{}}
	dartErr := r.addCounters(image, dart.Options{Version: options.VMVersion, Layout: options.Overlay})
	dalvikErr := r.addTraces(image, dalvik.Options{Version: options.VMVersion, Layout: options.Overlay})
	for _, err := range []error{dartErr, dalvikErr} {
		// A version is that of one VM, and rules out the other.
		absent := errors.Is(err, dart.ErrNotFound) || errors.Is(err, dalvik.ErrNotFound)
		if err != nil && !absent && !errors.Is(err, layout.ErrNoRow) {
			return nil, err
		}
	}
	switch {
	case r.Case.Counters != nil || r.Case.Traces != nil || r.Case.Missing != nil:
		return r, nil
	case r.Notes != nil:
		return nil, fmt.Errorf("%w: %s", ErrNothing, strings.Join(r.Notes, " "))
	case options.VMVersion != "":
		return nil, errors.Join(dartErr, dalvikErr)
	case image.PointerSize == 4:
		return nil, fmt.Errorf("%w.\nIt holds no Dart code for MIPS and no Dalvik JIT either", notJVM)
	default:
		return nil, notJVM
	}
}

func (r *Result) addCounters(image *core.Image, options dart.Options) error {
	profile, err := dart.Find(image, options)
	if err != nil {
		return err
	}
	r.tell(profile.Summary(), profile.Problems)
	if profile.Len() > 0 {
		r.Case.Counters = profile.WriteTSV
	}
	return nil
}

func (r *Result) addTraces(image *core.Image, options dalvik.Options) error {
	jit, err := dalvik.Find(image, options)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	problems, err := jit.Write(&text, dalvik.Style{Captions: true})
	r.tell(jit.Summary(), problems)
	if jit.Len() > 0 {
		r.Case.Traces = text.Bytes()
	}
	return err
}

// WriteMain writes the main replay file or, in a case that has none, the counters and the traces.
func (r *Result) WriteMain(w io.Writer) error {
	if r.Case.Counters != nil {
		if err := r.Case.Counters(w); err != nil {
			return err
		}
	}
	text := r.Case.Traces
	if main := r.Case.MainCompilation(); main != nil {
		text = main.Text()
	}
	_, err := w.Write(text)
	return err
}

func (r *Result) tell(summary string, problems []error) {
	for line := range strings.SplitSeq(summary, "\n") {
		r.Notes = append(r.Notes, line+".")
	}
	for _, problem := range problems {
		r.Case.Missing = append(r.Case.Missing, problem.Error())
	}
}
