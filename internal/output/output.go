// Package output writes the files that Galley makes: PDFs, pictures and reports.
// A reader sees the old file or the new one, never a part. Source files are not
// written here, but by package history.
package output

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"galley/internal/diag"
)

// CodeWriteFailed is the error code for an output that could not be written.
const CodeWriteFailed = "write_failed"

// Write replaces the file at path and makes its folder. A symbolic link there is
// replaced, not followed, since a stranger's project may have put it there. A
// device or pipe outside any project, such as /dev/stdout, is written to.
//
// It does not wait for the disk: an output can be made again, and that wait
// would be a good part of a warm preview's time.
func Write(path string, data []byte) error {
	err := replace(path, data)
	if err == nil {
		return nil
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err) // the outer errors name the temporary file
	}
	return diag.Errorf(CodeWriteFailed, "cannot write %s: %v", path, err)
}

func replace(path string, data []byte) error {
	dir := filepath.Dir(path)
	old, err := os.Lstat(path)
	switch {
	case err != nil:
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return err
		}
	case old.IsDir():
		return errors.New("it is a folder")
	case dir == "/dev" || dir == "/dev/fd" || dir == "/proc/self/fd":
		return os.WriteFile(path, data, 0o666)
	}
	f, err := os.OpenFile(filepath.Join(dir, ".galley-"+rand.Text()[:12]), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if old != nil && old.Mode().IsRegular() {
		_ = f.Chmod(old.Mode() & fs.ModePerm) // some file systems have no modes
	}
	_, err = f.Write(data)
	if closeErr := f.Close(); err == nil {
		err = closeErr
	}
	if err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return err
}
