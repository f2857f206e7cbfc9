package snapshot

import (
	"fmt"
	"strconv"
)

// Name is text as a class file holds it, in modified UTF-8. That is not always valid UTF-8, which
// JSON must be, so it is written with the escapes of a Go string.
type Name string

// MarshalText implements [encoding.TextMarshaler].
func (n Name) MarshalText() ([]byte, error) {
	quoted := strconv.AppendQuote(nil, string(n))
	return quoted[1 : len(quoted)-1], nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (n *Name) UnmarshalText(text []byte) error {
	plain, err := strconv.Unquote(`"` + string(text) + `"`)
	if err != nil {
		return fmt.Errorf("the name %.80q has a bad escape", text)
	}
	*n = Name(plain)
	return nil
}
