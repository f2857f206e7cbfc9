package crash

import "strings"

// An Identity is what it takes to recognise a crash again. A case stores one.
type Identity struct {
	Signature string // see [Crash.Signature]
	Site      string // see [Crash.Site]
	Function  string // of the culprit frame; empty if that has no name
}

// Identity returns what it takes to recognise the crash again.
func (c *Crash) Identity() Identity {
	return Identity{Signature: c.Signature(), Site: c.Site(), Function: c.Culprit().Function()}
}

// Same reports whether two crashes show one bug. It allows for one side knowing less, as when a core is read
// without its libjvm.so.
func (a Identity) Same(b Identity) bool {
	// Cases of format 1 spell operator() without its parentheses.
	same := strings.TrimSuffix(a.Signature, "()") == strings.TrimSuffix(b.Signature, "()")
	return a.Signature != "" && (same || a.Signature == b.Site || a.Site == b.Signature)
}

// SameCheck reports whether two builds of the JDK failed one check, whose line may have moved between them.
// Within one build another line is another check, so ask it only of different builds.
//
// The file, the message and the function must agree. Where a side has no names for its functions, the message must
// be particular enough to stand alone: a file may say ShouldNotReachHere a dozen times.
func (a Identity) SameCheck(b Identity) bool {
	file := a.checkedFile()
	if file == "" || file != b.checkedFile() || a.Site != b.Site {
		return false
	}
	if a.Function != "" && b.Function != "" {
		return a.Function == b.Function
	}
	return !isStockMessage(strings.TrimPrefix(a.Site, failedCheck))
}

func (a Identity) checkedFile() string {
	place, isCheck := strings.CutPrefix(a.Signature, failedCheck+" at ")
	if !isCheck {
		return ""
	}
	file, _, _ := strings.Cut(place, ":")
	return file
}

// isStockMessage tells the messages that HotSpot's macros supply from those that an author wrote.
func isStockMessage(message string) bool {
	message = strings.TrimPrefix(strings.TrimPrefix(message, ": "), "Error: ")
	switch strings.TrimSuffix(message, "()") {
	case "", "ShouldNotReachHere", "ShouldNotCall", "Unimplemented":
		return true
	}
	return false
}
