package hserr

import (
	"bytes"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/replay/replay/replay/internal/crash"
)

// instructions takes the dump of the code around the pc, for the row that starts there.
func (p *parser) instructions(line []byte) {
	const rowBytes = 16
	address, row, _ := strings.Cut(strings.TrimPrefix(string(line), "=>"), ":")
	at, err := strconv.ParseUint(address, 0, 64)
	if err != nil {
		p.section = p.thread
		p.thread(line)
		return
	}
	var code []byte
	for word := range strings.FieldsSeq(row) {
		unit, err := hex.DecodeString(word)
		if err != nil || len(code) >= rowBytes {
			break
		}
		slices.Reverse(unit) // aarch64's are little-endian words
		code = append(code, unit...)
	}
	if crash.Address(at) == p.PC && len(code) == rowBytes {
		p.Unnamed.Instructions = string(code)
	}
}

// libraries takes the rest of the log, up to the line of the memory map that names the VM's library.
func (p *parser) libraries(line []byte) {
	if start := bytes.Index(line, []byte(" /")); start > 0 && bytes.HasSuffix(line, []byte("/"+p.Frame.Library)) {
		p.Unnamed.Library, p.section = string(line[start+1:]), nil
	}
}
