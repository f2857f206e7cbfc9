package report

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/replay/replay/replay/internal/profile"
)

// describeRecord says in short phrases what a record holds beyond its count and its notes.
func describeRecord(r *profile.Record) (details []string) {
	if r.Taken != nil && r.Kind == "branch" {
		details = append(details, "taken "+percent(*r.Taken))
	}
	if r.Switch != nil {
		last := len(r.Switch) - 1
		cases := make([]string, last)
		for i := range cases {
			cases[i] = percent(r.Switch[i])
		}
		details = append(details, "cases "+strings.Join(cases, " "), "default "+percent(r.Switch[last]))
	}
	details = appendShares(details, r.Types, r.TypesNotRecorded, "other types")
	details = appendShares(details, r.Methods, r.MethodsNotRecorded, "other methods")
	if r.FailedChecks > 0 {
		details = append(details, "failed "+comma(r.FailedChecks))
	}
	if r.NullSeen != nil && *r.NullSeen {
		details = append(details, "null seen")
	}
	if r.ExceptionSeen != nil && *r.ExceptionSeen {
		details = append(details, "exception seen")
	}
	details = append(details, describeValues("argument", r.Arguments)...)
	if r.Return != nil && describeValue(*r.Return) != "" {
		details = append(details, "returns "+describeValue(*r.Return))
	}
	for _, target := range r.Targets {
		details = append(details, fmt.Sprintf("to bci %d: %d", target.BCI, target.Count))
	}
	return details
}

// percent never rounds to 0% or 100%, since C2 treats only those as certain.
func percent(share float64) string {
	switch text := strings.TrimSuffix(strconv.FormatFloat(100*share, 'f', 1, 64), ".0"); {
	case text == "0" && share > 0:
		return "<0.1%"
	case text == "100" && share < 1:
		return ">99.9%"
	default:
		return text + "%"
	}
}

func appendShares(details []string, shares []profile.Share, notRecorded *float64, rest string) []string {
	for _, share := range shares {
		details = append(details, percent(share.Probability)+" "+share.Name)
	}
	if notRecorded != nil && *notRecorded > 0 {
		details = append(details, percent(*notRecorded)+" "+rest)
	}
	return details
}

func describeValues(label string, values []profile.Value) (details []string) {
	for _, v := range values {
		if text := describeValue(v); text != "" {
			details = append(details, fmt.Sprintf("%s %d: %s", label, v.Slot, text))
		}
	}
	return details
}

// describeValue returns "" for a value that was never seen.
func describeValue(v profile.Value) string {
	text := v.Type
	if v.Conflict {
		text = "several types"
	}
	switch {
	case !v.NullSeen:
		return text
	case text == "":
		return "only null"
	default:
		return text + " or null"
	}
}

func describeEscape(e *profile.Escape, modified []uint32) string {
	var written []int
	for slot, words := range modified {
		if words != 0 {
			written = append(written, slot)
		}
	}
	var phrases []string
	slots := func(list []int, what string) {
		if len(list) > 0 {
			phrases = append(phrases, fmt.Sprintf("slots %v %s", list, what))
		}
	}
	slots(e.Local, "stay in the method")
	slots(e.Stack, "stay in the thread")
	slots(e.Returned, "may be returned")
	slots(written, "are written to")
	flag := func(set bool, what string) {
		if set {
			phrases = append(phrases, what)
		}
	}
	flag(e.ReturnsLocal, "returns only arguments")
	flag(e.ReturnsAllocated, "returns only new objects")
	flag(e.AllocatedEscapes, "new objects escape")
	flag(e.UnknownModified, "writes to other objects")
	flag(phrases == nil, "every argument escapes")
	return strings.Join(phrases, "; ")
}
