package snapshot

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/replay/replay/replay/internal/zipped"
)

// A stored snapshot is a zip file: the value as JSON, and each class file under its class's id.
const (
	indexEntry  = "snapshot.json"
	classPrefix = "classes/"
	classSuffix = ".class"
)

// maxUnpacked is some fifty times what the largest compilations take.
const maxUnpacked = 256 << 20

// Marshal returns the snapshot as a zip file. Equal snapshots give equal bytes.
func (s *Snapshot) Marshal() ([]byte, error) {
	index, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	entries := []zipped.Entry{{Name: indexEntry, Content: index}}
	for i, class := range s.Classes {
		if class.File != nil {
			name := classPrefix + strconv.Itoa(i+1) + classSuffix
			entries = append(entries, zipped.Entry{Name: name, Content: class.File})
		}
	}
	return zipped.Pack(entries)
}

// Unmarshal reads what [Snapshot.Marshal] wrote, and checks it with [Snapshot.Validate].
func Unmarshal(data []byte) (*Snapshot, error) {
	entries, err := unpack(data)
	if err != nil {
		return nil, err
	}
	index, found := entries[indexEntry]
	if !found {
		return nil, errors.New("it has no " + indexEntry)
	}
	s := &Snapshot{}
	if err := json.Unmarshal(index, s); err != nil {
		return nil, fmt.Errorf("%s: %w", indexEntry, err)
	}
	for i := range s.Classes {
		s.Classes[i].File = entries[classPrefix+strconv.Itoa(i+1)+classSuffix]
	}
	if err := s.Validate(); err != nil {
		return nil, err
	}
	return s, nil
}

func unpack(data []byte) (map[string][]byte, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	entries := map[string][]byte{}
	room := uint64(maxUnpacked)
	for _, file := range archive.File {
		if file.Name != indexEntry && !strings.HasPrefix(file.Name, classPrefix) {
			continue
		}
		// The reader fails on an entry that is longer than it claims.
		if file.UncompressedSize64 > room {
			return nil, fmt.Errorf("it unpacks to more than the limit of %d MiB", maxUnpacked>>20)
		}
		room -= file.UncompressedSize64
		entry, err := file.Open()
		if err == nil {
			entries[file.Name], err = io.ReadAll(entry)
		}
		if err != nil {
			return nil, fmt.Errorf("%.80q: %w", file.Name, err)
		}
	}
	return entries, nil
}
