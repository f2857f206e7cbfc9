// Package zipped writes the zip files of a case.
package zipped

import (
	"archive/zip"
	"bytes"
	"io"

	"github.com/klauspost/compress/flate"
)

// An Entry is a file to pack.
type Entry struct {
	Name    string
	Content []byte
}

// Pack returns a zip file of the entries, in their order. Equal entries give equal bytes.
func Pack(entries []Entry) ([]byte, error) {
	// The standard deflater clears 640 kB of tables for each entry, and most entries are small classes.
	deflater, err := flate.NewWriter(nil, flate.DefaultCompression)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		deflater.Reset(w)
		return deflater, nil
	})
	for _, entry := range entries {
		w, err := archive.Create(entry.Name)
		if err == nil {
			_, err = w.Write(entry.Content)
		}
		if err != nil {
			return nil, err
		}
	}
	err = archive.Close()
	return out.Bytes(), err
}
