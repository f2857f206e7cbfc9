package layout

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Version is a VM's release: major, minor and update. JDK 8u472 is 8.0.472.
type Version [3]int

// ParseVersion reads up to three numbers joined by dots. The ones left out are zero.
func ParseVersion(text string) (Version, error) {
	var v Version
	parts := strings.Split(text, ".")
	for i, part := range parts {
		n, err := strconv.Atoi(part)
		if err != nil || n < 0 || i == len(v) {
			return Version{}, fmt.Errorf("%q is not a version such as 17.0.9", text)
		}
		v[i] = n
	}
	return v, nil
}

// Major returns the first number.
func (v Version) Major() int { return v[0] }

// Before reports whether v is older than other.
func (v Version) Before(other Version) bool { return slices.Compare(v[:], other[:]) < 0 }

func (v Version) String() string { return fmt.Sprintf("%d.%d.%d", v[0], v[1], v[2]) }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (v *Version) UnmarshalText(text []byte) (err error) {
	*v, err = ParseVersion(string(text))
	return err
}

// MarshalText implements [encoding.TextMarshaler].
func (v Version) MarshalText() ([]byte, error) { return []byte(v.String()), nil }
