package report

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/replay/replay/replay/internal/casefile"
	"github.com/replay/replay/replay/internal/snapshot"
)

// argumentSources returns where each argument of a case's call was found, the receiver first, or nil without a call.
func argumentSources(c *casefile.Case) (sources []snapshot.Source) {
	main := c.MainCompilation()
	if main == nil || main.Snapshot == nil || main.Snapshot.Invocation == nil {
		return nil
	}
	sources = []snapshot.Source{}
	for _, argument := range main.Snapshot.Invocation.Arguments {
		sources = append(sources, argument.Source)
	}
	return sources
}

// keptData says what a snapshot has of the application's data, and how much of that is a guess.
func keptData(s *snapshot.Snapshot) []string {
	notes := []string{fmt.Sprintf("The case holds the application's data: %s with their text, and %s. "+
		"Treat it as you would the core.",
		english.Plural(len(s.Objects), "object", ""), english.Plural(len(s.Numbers()), "number", ""))}
	bySource := map[snapshot.Source][]string{}
	for i, argument := range s.Invocation.Arguments {
		bySource[argument.Source] = append(bySource[argument.Source], s.ArgumentName(i))
	}
	for _, row := range []struct {
		source snapshot.Source
		text   string
	}{
		{snapshot.FromCaller, "Found in the caller's frame"},
		{snapshot.FromVariable, "Found there, but perhaps changed by the method since"},
		{snapshot.FromFrame, "Guessed from the registers and the stack"},
		{snapshot.FromNowhere, "Not found, and so zero, null or blank"},
	} {
		if names := bySource[row.source]; names != nil {
			notes = append(notes, row.text+": "+strings.Join(names, ", ")+".")
		}
	}
	if s.Invocation.Cut {
		notes = append(notes, fmt.Sprintf("Some data is left out: that of threads, class loaders and method handles, "+
			"and any beyond %d objects or %d values.", snapshot.MostObjects, snapshot.MostValues))
	}
	return notes
}
