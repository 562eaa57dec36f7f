package publish

import (
	"bytes"
	"os"
	"weak"

	"galley/internal/output"
)

// delivery remembers the last data written to a file. An unchanged build gives
// the very same bytes in memory, and for a book, comparing them with the disk
// would be most of its time.
type delivery struct {
	start weak.Pointer[byte]
	size  int
	file  os.FileInfo
}

// make calls write, unless it has written these bytes and the file is untouched since.
func (d *delivery) make(path string, data []byte, write func(string, []byte) error) error {
	if len(data) == 0 {
		return write(path, data)
	}
	if d.start.Value() == &data[0] && d.size == len(data) {
		now, err := os.Lstat(path)
		if err == nil && os.SameFile(now, d.file) && now.Size() == d.file.Size() && now.ModTime().Equal(d.file.ModTime()) {
			return nil
		}
	}
	*d = delivery{}
	if err := write(path, data); err != nil {
		return err
	}
	if file, err := os.Lstat(path); err == nil {
		*d = delivery{start: weak.Make(&data[0]), size: len(data), file: file}
	}
	return nil
}

// update leaves a file alone if it is right, so that viewers do not reload it.
func update(path string, data []byte) error {
	if holds(path, data) {
		return nil
	}
	return output.Write(path, data)
}

func holds(path string, data []byte) bool {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(data)) {
		return false
	}
	old, err := os.ReadFile(path)
	return err == nil && bytes.Equal(old, data)
}
