package driver

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/replay/replay/replay/internal/engine"
)

// read picks the driver's own lines out of a JVM's output.
func (p *plan) read(output string) engine.Reading {
	var reading engine.Reading
	var skipped []string
	for line := range strings.Lines(output) {
		_, text, ours := strings.Cut(strings.TrimSpace(line), "driver: ")
		if !ours {
			continue
		}
		switch kind, reason, _ := strings.Cut(text, ": "); kind {
		case "failed":
			reading.Rejection = &engine.Rejection{Reason: engine.Excerpt(reason)}
		case "compiling":
			reading.Started = true
		case "compiled", "not compiled":
			reading.Finished = true
		case "code":
			reading.Code, _ = hex.DecodeString(reason)
		case "call":
			reading.Calls, _ = strconv.Atoi(reason)
		case "threw":
			reading.Threw = engine.Excerpt(reason)
		case "ran":
			reading.Returned = true
		default:
			number, err := strconv.Atoi(strings.TrimPrefix(kind, "skipped step "))
			reason = engine.Excerpt(reason)
			if err == nil && !p.dispensable[number] && !slices.Contains(skipped, reason) {
				skipped = append(skipped, reason)
			}
		}
	}
	if len(skipped) == 0 {
		return reading
	}
	if reading.Rejection != nil {
		reading.Rejection.Reason += ", since " + skipped[0]
		return reading
	}
	reading.Partial = skipped[0]
	reading.Notes = append(reading.Notes, skippedNote(skipped))
	return reading
}

func skippedNote(skipped []string) string {
	const most = 3
	list := strings.Join(skipped[:min(len(skipped), most)], "; ")
	if len(skipped) > most {
		list += fmt.Sprintf("; and %d more, which --verbose lists", len(skipped)-most)
	}
	return "Part of the case does not fit this JVM, and was left out: " + list + "."
}
