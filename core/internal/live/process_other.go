//go:build !linux

package live

import (
	"errors"
	"time"
)

func nap() { time.Sleep(time.Millisecond) }

func attach(int) (target, error) {
	return nil, errors.New("a running process can be read only on Linux; take a dump of it, and give that")
}
