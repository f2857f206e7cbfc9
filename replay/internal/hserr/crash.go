package hserr

import "github.com/replay/replay/replay/internal/crash"

// Crash is [crash.Crash], for the callers that have yet to import that package.
type Crash = crash.Crash

// ParseVMInfo is [crash.ParseVMInfo], likewise.
func ParseVMInfo(text string) crash.JVM { return crash.ParseVMInfo(text) }
